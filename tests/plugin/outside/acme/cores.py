from transformers import LlamaConfig, LlamaForCausalLM

from agentlint.plugin.cores import Core, Size


class NarrowConfig(LlamaConfig):
    model_type = "narrow"


class Narrow(LlamaForCausalLM):
    """Llama, with eight units in each feed-forward layer."""

    config_class = NarrowConfig


def configure(saved):
    settings = {key: value for key, value in saved.items() if key != "model_type"}
    return NarrowConfig(**settings | {"intermediate_size": 8})


def sizes(config, context):
    weights = 3 * config.hidden_size * config.intermediate_size
    return {"narrow": Size(weights, weights, config.num_hidden_layers, 2 * weights, context)}


CORE = Core(Narrow, configure, sizes)
