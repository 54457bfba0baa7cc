"""Congestion episodes with the past cases that match them, and what the case library goes by."""

from roadgraph.pipeline.report.reading import Row, Stages, find_streets, first_rows
from roadgraph.report.content import Place, Section, Table
from roadgraph.report.formats import counted, measure, number, share

EPISODES, ANSWERS, ATTRIBUTES = 10, 500, 8


def cases_section(stages: Stages) -> Section:
    library = stages["cases"]
    lead = f"The library holds {counted(library.facts['cases'], 'past case')}."
    if "episodes" in stages:
        episodes = stages["episodes"].facts["episodes"]
        lead += f" The traffic shows {counted(episodes, 'episode')} of congestion."
        if episodes:
            return Section("Congestion cases", lead, blocks=[_episodes_table(stages)])
    attributes = sorted(first_rows(library, "case_attributes", 1_000), key=lambda row: -row["weight"])
    rows = [[row["attribute"], row["kind"], measure(row["weight"]), share(row["known"], 0)] for row in attributes]
    table = Table("What counts most in a match", ["Attribute", "Kind", "Weight", "Known in"], rows[:ATTRIBUTES])
    return Section("Congestion cases", lead, blocks=[table])


def _episodes_table(stages: Stages) -> Table:
    episodes = first_rows(stages["episodes"], "congestion_episodes", EPISODES)
    answers = first_rows(stages["episodes"], "episode_cases", ANSWERS)
    best = {row["episode_id"]: row for row in answers if row["rank"] == 1}
    streets = find_streets(stages["network"], [episode["segment_id"] for episode in episodes])
    rows: list[list[str | Place]] = [
        [
            streets[episode["segment_id"]].place,
            " to ".join(dict.fromkeys([episode["first_slot"], episode["last_slot"]])),
            number(episode["length_m"] / 1000, 1, "km"),
            number(episode["speed_kph"], 0, "km/h"),
            *_answer(best.get(episode["episode_id"])),
        ]
        for episode in episodes
    ]
    columns = ["Worst on", "When", "Length", "Speed", "Similarity", "Past case", "What was done then"]
    return Table("The worst episodes, and what was done in like cases", columns, rows, wide=True)


def _answer(match: Row | None) -> list[str]:
    if not match:
        return [share(None), "", ""]
    names = list(match)
    response = [
        str(match[name])
        for name in names[names.index("weak") + 1 : names.index("recommended")]
        if match[name] is not None
    ]
    return [share(match["similarity"], 0), match["case_id"] + " (weak match)" * match["weak"], "; ".join(response)]
