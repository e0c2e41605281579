"""Decoding a set's pictures and sounds, to find a damaged one as the set's file is read."""

from io import BytesIO

from miml_core._runtime.errors import MIMLError
from miml_core._runtime.progress import checking, report
from miml_core.datasets.medium import Medium, Pictures, Sounds
from miml_core.datasets.picture_files import open_picture
from miml_core.media.sounds.audio_options import LONGEST_BAG_SECONDS


def check_medium(medium: Medium) -> None:
    """Raise MIMLError if a picture or a sound is damaged, or past a limit."""
    sources = medium.sources or ()
    if isinstance(medium, Pictures):
        segments = [regions.segments for regions in medium.places or () if regions.segments]
        pictures = (*sources, *segments)
        for done, picture in enumerate(pictures):
            report("Checking the pictures", done / len(pictures))
            open_picture(picture, longest_side=8)
    elif isinstance(medium, Sounds):
        from miml_core.media.sounds.decoding import check_hours, check_whole, decoding, hours_of

        hours = 0.0
        for sound in checking(sources):
            with decoding(BytesIO(sound)) as file:
                check_whole(file)
                hours += hours_of(file)
                check_hours(hours)
                if file.frames > 2 * LONGEST_BAG_SECONDS * file.samplerate:
                    raise MIMLError("A bag's sound is past the limit of ten minutes. Cut it up.")
