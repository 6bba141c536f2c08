"""Two systems on the same recordings. Pairing them shows a difference that separate intervals hide."""

import numpy as np

from edgevoice_export.corpus import RATINGS
from edgevoice_export.corpus.recordings import entries_of
from edgevoice_export.evaluation import figures
from edgevoice_export.evaluation.findings import Findings, Part, Table
from edgevoice_export.evaluation.scoring import Tested
from edgevoice_export.evaluation.summary import HEADLINES, cell_of, core_figures
from edgevoice_export.statistics.estimates import Sample, paired_difference

NAMES = {
    **HEADLINES,
    **{f"{own}_{key.lower()}": f"{own.capitalize()} {key}" for own in RATINGS for key in ("r", "RMSE")},
}


def compare(first: Tested, second: Tested, caveat: str = "") -> Findings:
    """Both must hold the same entries in the same order."""
    sample = Sample(entries_of(first.recordings))
    # A system gains nothing by refusing the voices that are hard to rate.
    unrated = np.isnan(first.verdicts.ratings + second.verdicts.ratings)
    found = []
    for own in first, second:
        verdicts = own.verdicts._replace(ratings=np.where(unrated, np.nan, own.verdicts.ratings))
        matched = sample.age_matched_auc(verdicts.scores)
        found.append({**core_figures(sample, own._replace(verdicts=verdicts)), "age_matched_auc": matched})
    facts = {
        key: {"first": one.estimate, "second": other.estimate, "difference": paired_difference(one, other)}
        for key in NAMES
        if (one := found[0].get(key)) and (other := found[1].get(key))
    }
    rows = [[NAMES[key], *(cell_of(key, own) for own in three.values())] for key, three in facts.items()]
    note = (
        f"On the {len(sample.labels)} recordings that both were given. "
        f"Where a difference's interval holds 0, this corpus does not tell the two apart. {caveat}"
    )
    header = ["", first.name, second.name, "The first less the second"]
    parts: list[Part] = [Table("comparison", f"Against {second.name}", header, rows, note.strip())]
    if "auc" in facts:
        systems = {first.name: first.verdicts.scores, f"{second.name} ": second.verdicts.scores}
        parts.append(figures.roc_curves("roc_comparison", "ROC curves of both.", systems, sample.labels))
    return Findings({"against": second.name, "recordings": len(sample.labels), **facts}, parts)
