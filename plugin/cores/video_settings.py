"""Loads a Qwen-VL processor without torchvision, which only its video part needs."""

from typing import Any

import transformers
from transformers.video_processing_utils import VideoProcessorMixin


class VideoSettings(VideoProcessorMixin):  # type: ignore[misc]
    """Stands in for a video processor, and keeps its settings so that a saved model still has them."""

    def __init__(self, place: str) -> None:
        super().__init__()
        self._saved: dict[str, Any] = self.get_video_processor_dict(place)[0]

    def to_dict(self) -> dict[str, Any]:
        return dict(self._saved)


def processor_without_video(place: str, config: Any) -> Any:
    stock = transformers.PROCESSOR_MAPPING[type(config)]
    # Checking the class of its video part needs torchvision too. The name is saved with the model.
    unchecked: Any = type(stock.__name__, (stock,), {"check_argument_for_proper_class": lambda *_: None})
    processor = unchecked.from_pretrained(place, video_processor=VideoSettings(place), trust_remote_code=False)
    processor.tokenizer.init_kwargs.pop("video_processor", None)  # it is handed every argument, and would save this
    return processor
