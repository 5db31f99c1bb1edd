"""Opens a local model by name: a hub name or a folder, with optional settings, as in `NAME?core=looped&num_loops=2`.

No code that comes with a checkpoint is ever run.
"""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from agentlint.plugin.cores import Core
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelError

require_extra("local", "torch", "transformers")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import torch  # noqa: E402
import transformers  # noqa: E402

ADAPTER_FILE = "adapter_config.json"
CORE_OF_TYPE = {"nanbeige": "looped"}
QWEN_VL = ("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe")


@dataclass(frozen=True)
class ModelSource:
    place: str  # of the base weights
    settings: dict[str, Any]
    adapters: tuple[str, ...] = ()  # LoRA folders, the first trained first


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load_model(name: str, dtype: Any = None) -> Any:
    """The model in eval mode, on the CPU, with any LoRA adapters merged in."""
    # Most processors emulate 16-bit arithmetic, several times slower.
    dtype = dtype or (torch.float32 if best_device().type == "cpu" else "auto")
    with _explained(name):
        source = source_of(name)
        config, core = load_config(name)
        has_vision = hasattr(config, "vision_config")
        auto = transformers.AutoModelForImageTextToText if has_vision else transformers.AutoModelForCausalLM
        if source.settings.get("random"):
            # A plugin's class need not be known to the Auto classes.
            from_config = core.model_class._from_config if core else auto.from_config
            model = from_config(config, dtype=torch.float32 if dtype == "auto" else dtype)
        else:
            model, report = (core.model_class if core else auto).from_pretrained(
                source.place, config=config, dtype=dtype, output_loading_info=True, trust_remote_code=False
            )
            # A gate may be added to a model, and dropped.
            strays = {*report["missing_keys"], *(report["unexpected_keys"] if core else ())}
            if wrong := sorted(key for key in strays if "exit_gate" not in key):
                raise ValueError(f"its weights do not fit its config, starting with {wrong[0]}")
        for adapter in source.adapters:
            require_extra("train", "peft")
            from peft import PeftModel

            model = PeftModel.from_pretrained(model, adapter, torch_device="cpu").merge_and_unload()
            vars(model).pop("peft_config", None)
        return model.eval()


def load_config(name: str) -> tuple[Any, Core | None]:
    """The config with the name's settings applied, and the core, unless transformers ships the architecture."""
    with _explained(name):
        source = source_of(name)
        changes = {key: value for key, value in source.settings.items() if key not in ("core", "random")}
        saved, _ = transformers.PreTrainedConfig.get_config_dict(source.place)
        if not saved:
            raise ValueError("it has no config.json")
        kind = saved.get("model_type", "looped")  # a config written by hand
        wanted, plugins = source.settings.get("core") or CORE_OF_TYPE.get(kind, kind), Plugins()
        if "core" in source.settings or wanted in plugins.announced("cores"):
            core = _load_core(plugins, wanted)
            plain = core.configure(saved)
        else:
            core, plain = None, transformers.AutoConfig.from_pretrained(source.place, trust_remote_code=False)
        if unknown := [key for key in changes if not hasattr(plain, key)]:
            hint = "; add core=looped to loop it" if "loop" in unknown[0] and not core else ""
            raise ValueError(f"a {plain.model_type} model has no setting {unknown[0]}{hint}")
        if not changes:
            return plain, core
        if core:
            return core.configure(plain.to_dict() | changes), core
        return type(plain).from_dict(saved | changes), None


def _load_core(plugins: Plugins, name: str) -> Core:
    """transformers calls a model itself, so an outside one is guarded by a subclass."""
    core: Core = plugins.load("cores", name)
    if not (guard := plugins.guard("cores", name)):
        return core
    given = core.model_class
    methods = {method: guard.function(getattr(given, method), name=method) for method in ("__init__", "forward")}
    return replace(core, model_class=type(given.__name__, (given,), {**methods, "__module__": given.__module__}))


def load_processor(name: str) -> Any:
    """The tokenizer, or for a model that sees images, the processor that holds it."""
    with _explained(name):
        source, (config, _) = source_of(name), load_config(name)
        own = (adapter for adapter in reversed(source.adapters) if Path(adapter, "tokenizer_config.json").is_file())
        place = next(own, source.place)
        if config.model_type in QWEN_VL:
            from agentlint.plugin.cores.video_settings import processor_without_video

            return processor_without_video(place, config)
        if hasattr(config, "vision_config"):
            return transformers.AutoProcessor.from_pretrained(place, trust_remote_code=False)
        return transformers.AutoTokenizer.from_pretrained(place, config=config, trust_remote_code=False)


def source_of(name: str) -> ModelSource:
    place, _, query = name.removeprefix("hf:").partition("?")
    place = os.path.expanduser(place)
    settings = {key: _value(text) for key, text in parse_qsl(query, keep_blank_values=True)}
    if not (adapter := Path(place, ADAPTER_FILE)).is_file():
        return ModelSource(place, settings)
    with _explained(name):
        base = source_of(json.loads(adapter.read_bytes())["base_model_name_or_path"])
    return ModelSource(base.place, base.settings | settings, (*base.adapters, place))


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


@contextlib.contextmanager
def saving(folder: Path) -> Iterator[None]:
    """Turn any failure to write a checkpoint into a message."""
    try:
        yield
    except (AgentlintError, MemoryError):
        raise
    except Exception as error:  # on a full disk, tokenizers raises a bare `Exception`
        raise AgentlintError(f"{folder}: cannot be written: {getattr(error, 'strerror', None) or error}") from error


@contextlib.contextmanager
def _explained(name: str) -> Iterator[None]:
    transformers.logging.disable_progress_bar()
    try:
        yield
    except (AgentlintError, MemoryError):
        raise
    except Exception as error:  # transformers, the hub and safetensors each have their own
        raise ModelError(f"cannot load the model {name}: {error}") from error
