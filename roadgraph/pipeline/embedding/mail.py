"""Records that tasks pass to other partitions between rounds. They travel as files, not through the JVM."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from roadgraph.arrays import Int32Array
from roadgraph.pipeline.store.files import StageOutput, Writer

WORK = "work/"  # the prefix of files that do not outlive the stage
Notice = tuple[int, str]  # a partition, and a file that holds records for it
Inboxes = dict[int, list[str]]


def send(out: Writer, name: str, records: NDArray[np.void], recipients: Int32Array) -> list[Notice]:
    parcels = {str(recipient): records[recipients == recipient] for recipient in np.unique(recipients)}
    if parcels:
        out.arrays(WORK + name, parcels)
    return [(int(recipient), WORK + name) for recipient in parcels]


def sort_notices(notices: Iterable[Iterable[Notice]]) -> Inboxes:
    """Return each partition's files, in an order that does not depend on how the senders were grouped into tasks."""
    inboxes = defaultdict(list)
    for recipient, name in sorted(notice for group in notices for notice in group):
        inboxes[recipient].append(name)
    return dict(inboxes)


def receive(written: StageOutput, inboxes: Inboxes, recipient: int) -> list[NDArray[np.void]]:
    return [written.arrays(name, [str(recipient)])[str(recipient)] for name in inboxes.get(recipient, [])]
