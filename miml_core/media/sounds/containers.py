"""Two habits of whole sound files that make the decoder misjudge their length."""

import re

# Layer III, by the two bits of its version: the rates in Hz, and the bit rates in kbit/s.
_MPEG_1 = 3
_RATES = {
    _MPEG_1: (44_100, 48_000, 32_000),
    2: (22_050, 24_000, 16_000),
    0: (11_025, 12_000, 8_000),
}
_BIT_RATES = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_FRAME_START = re.compile(rb"\xff[\xfa\xfb\xf2\xf3\xe2\xe3]")
_OGG_HEADER_BYTES = 27


def without_trailing_tag(ogg: bytes) -> bytes:
    """Cut an Ogg file off after its last page."""
    table = ogg.rfind(b"OggS") + _OGG_HEADER_BYTES
    count = sum(ogg[table - 1 : table])
    return ogg[: table + count + sum(ogg[table : table + count])]


def with_frame_count(mp3: bytes) -> bytes:
    """Put a Xing frame before an MP3 that has none.

    Without one, the length is estimated from the first frame's bit rate, and reading stops there.
    """
    tag_size = 10 + sum(byte << 7 * place for place, byte in enumerate(mp3[9:5:-1]))
    start = tag_size if mp3.startswith(b"ID3") else 0
    first = _FRAME_START.search(mp3, start)
    if (
        not first
        or mp3[start : first.start()].strip(b"\0")
        or re.search(b"Xing|Info", mp3[first.start() : first.start() + 44])
    ):
        return mp3
    count, position = 0, first.start()
    while (position := mp3.find(first[0], position)) >= 0:
        size = _frame_size(mp3[position : position + 4])
        count, position = count + bool(size), position + (size or 1)
    _, version, rates, mode = mp3[first.start() : first.start() + 4].ljust(4, b"\0")
    # The same kind of frame, without a checksum and at the highest bit rate, so that it has room.
    header = bytes([0xFF, version | 1, 0xE0 | rates & 0x0C, mode])
    is_mono, is_mpeg_1 = mode >> 6 == 3, version >> 3 & 3 == _MPEG_1
    side_bytes = (17 if is_mono else 32) if is_mpeg_1 else (9 if is_mono else 17)
    frame = header + bytes(side_bytes) + b"Xing" + (1).to_bytes(4) + count.to_bytes(4)
    return frame.ljust(_frame_size(header), b"\0") + mp3[first.start() :]


def _frame_size(header: bytes) -> int:
    """Return a frame's length in bytes, or 0 if this is no frame's header."""
    _, version, rates, _ = header.ljust(4, b"\0")
    version = version >> 3 & 3
    bit_rate = _BIT_RATES[version == _MPEG_1][rates >> 4]
    if not bit_rate or rates >> 2 & 3 == 3:
        return 0
    samples = 1152 if version == _MPEG_1 else 576
    return samples * 125 * bit_rate // _RATES[version][rates >> 2 & 3] + (rates >> 1 & 1)
