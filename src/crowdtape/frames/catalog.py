"""What a store remembers of its frames: those described, those discovered, and their names."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from pydantic import BaseModel

from crowdtape.errors import InputError, choose
from crowdtape.frames.guided import NONE, Guide, built_in

LONGEST_NAME = 60


class Fit(BaseModel):
    """One discovery. It may be used only from `learned_until` on."""

    ids: list[str]
    """The frame that each cluster is."""
    features: str
    file: str
    learned_until: datetime


class Catalog(BaseModel):
    guides: list[Guide] = []
    fits: list[Fit] = []
    """Ascending by `learned_until`."""
    discovered: bool = False
    """Whether the frames in use are the discovered ones."""
    names: dict[str, str] = {}
    last_number: int = 0

    def name(self, frame_id: str) -> str:
        return self.names.get(frame_id, frame_id.replace("_", " "))

    def fit_at(self, moment: datetime | None) -> Fit | None:
        """The discovery in use that knew nothing after `moment`, if there is one."""
        known = [fit for fit in self.fits if not moment or fit.learned_until <= moment]
        return known[-1] if known and self.discovered else None

    def guides_at(self, moment: datetime | None) -> list[Guide]:
        """The described frames that knew nothing after `moment`."""
        return [
            guide
            for guide in self.guides
            if not (moment and guide.learned_until and guide.learned_until > moment)
        ]

    def rename(self, frame: str, name: str) -> str:
        """Name the frame with that id or name, and return its id."""
        frame_id = self._find(frame, [each for each in self._ids() if each != NONE])
        self.names[frame_id] = self._free(name, but=frame_id)
        return frame_id

    def describe(self, name: str, cues: Mapping[str, float], until: datetime | None) -> str:
        """Add a guided frame, or replace the cues of the one with that name. Returns its id."""
        slug = "_".join(re.findall(r"\w+", name.lower())) or "frame"
        same = (each.id for each in self.guides if self.name(each.id).lower() == name.lower())
        frame_id = next(same, None) or (self._new_id() if slug in self._taken(slug) else slug)
        self.names[frame_id] = self._free(name, but=frame_id)
        guides = {guide.id: guide for guide in self.guides}
        self.guides = list((guides | {frame_id: Guide(frame_id, cues, until)}).values())
        return frame_id

    def forget(self, frame: str) -> str:
        """Remove the described frame with that id or name, and return its id."""
        if not self.guides:
            raise InputError(f"Cannot remove {frame!r}: only frames that you added can be removed.")
        frame_id = self._find(frame, [guide.id for guide in self.guides])
        self.guides = [guide for guide in self.guides if guide.id != frame_id]
        del self.names[frame_id]
        return frame_id

    def adopt(self, names: Sequence[str], heirs: Mapping[int, int]) -> list[str]:
        """Ids for new clusters. Heirs of the last fit keep id and name; the rest take `names`."""
        ids = []
        for cluster, name in enumerate(names):
            if cluster in heirs:
                ids.append(self.fits[-1].ids[heirs[cluster]])
                continue
            ids.append(self._new_id())
            usable = 0 < len(name) <= LONGEST_NAME and name not in {
                NONE,
                *map(self.name, built_in()),
            }
            fresh = usable and name not in self.names.values()
            self.names[ids[-1]] = name if fresh else f"{name[:40]} ({ids[-1]})".strip()
        return ids

    def record(self, fit: Fit) -> None:
        """Use `fit` from its `learned_until` on. Earlier fits still serve earlier days."""
        self.fits = [*(old for old in self.fits if old.learned_until < fit.learned_until), fit]
        self.discovered = True
        self.names = {each: self.names[each] for each in self._ids() if each in self.names}

    def _ids(self) -> list[str]:
        found = (frame_id for fit in self.fits for frame_id in fit.ids)
        return list(dict.fromkeys((*built_in(), *(guide.id for guide in self.guides), *found)))

    def _taken(self, slug: str) -> list[str]:
        return [*self._ids(), *re.findall(r"^f\d+$", slug)]

    def _new_id(self) -> str:
        self.last_number += 1
        return f"f{self.last_number}"

    def _find(self, frame: str, among: Sequence[str]) -> str:
        named = [each for each in among if self.name(each).lower() == frame.lower()]
        ids = {each: each for each in among}
        return named[0] if named and frame not in ids else choose(ids, frame, what="frame")

    def _free(self, name: str, *, but: str) -> str:
        name = " ".join(name.split())
        if not (0 < len(name) <= LONGEST_NAME and name.isprintable()):
            raise InputError(f"{name!r} cannot name a frame. Give 1 to {LONGEST_NAME} characters.")
        if name.lower() in (self.name(each).lower() for each in self._ids() if each != but):
            raise InputError(f"The name {name!r} is taken. Choose another.")
        return name
