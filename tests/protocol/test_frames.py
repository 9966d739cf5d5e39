import pytest
from hypothesis import given
from hypothesis import strategies as st

from prolog_mr.cluster.frames import BrokenLinkError, Frame, Reassembly


@given(st.lists(st.lists(st.text())), st.integers(1, 50))
def test_frames_survive_any_cutting(batches, piece):
    stream = b"".join(Frame.of(1, 2, batch).data for batch in batches)
    reassembly = Reassembly()
    frames = [
        frame
        for at in range(0, len(stream), piece)
        for frame in reassembly.feed(stream[at : at + piece])
    ]
    assert [frame.messages() for frame in frames] == batches


def test_a_damaged_frame_is_never_decoded():
    data = bytearray(Frame.of(3, 0, ["payload"]).data)
    data[-4] ^= 1
    (frame,) = Reassembly().feed(data)
    with pytest.raises(BrokenLinkError, match="rank 3"):
        frame.messages()
