"""What a paper on these runs should cite. The fields are as the works' authors and publishers give them."""

from collections.abc import Sequence
from dataclasses import dataclass

from socialcue.axes import AXES
from socialcue.report.runs import NamedRun


@dataclass(frozen=True)
class Citation:
    name: str
    in_text: str
    kind: str
    key: str
    fields: dict[str, str]

    @property
    def entry(self) -> str:
        fields = "".join(f"  {name} = {{{value}}},\n" for name, value in self.fields.items())
        return f"@{self.kind}{{{self.key},\n{fields}}}\n"


_BENCHMARKS = {
    "socialomni": Citation(
        "SocialOmni",
        "Xie et al., 2026",
        "article",
        "xie2026socialomni",
        {
            "title": "{SocialOmni}: Benchmarking Audio-Visual Social Interactivity in Omni Models",
            "author": "Xie, Tianyu and Huang, Jinfa and Ma, Yuexiao and Luo, Rongfang and Yang, Yan and "
            "Ma, Qingchuan and Chen, Wang and Zeng, Yuhui and Zou, Yixuan and Lu, Zhiqiang and Fang, Ruize "
            "and Luo, Jiebo and Ji, Rongrong and Zheng, Xiawu",
            "journal": "arXiv preprint arXiv:2603.16859",
            "year": "2026",
        },
    ),
    "social-genome": Citation(
        "Social Genome",
        "Mathur et al., 2025",
        "inproceedings",
        "mathur2025socialgenome",
        {
            "title": "{Social Genome}: Grounded Social Reasoning Abilities of Multimodal Models",
            "author": "Mathur, Leena and Qian, Marian and Liang, Paul Pu and Morency, Louis-Philippe",
            "booktitle": "Proceedings of the 2025 Conference on Empirical Methods in "
            "Natural Language Processing",
            "year": "2025",
            "url": "https://aclanthology.org/2025.emnlp-main.1264/",
        },
    ),
    "social-iq": Citation(
        "Social-IQ 2.0",
        "Wilf et al., 2023",
        "misc",
        "wilf2023socialiq",
        {
            "title": "{Social-IQ} 2.0 Challenge: Benchmarking Multimodal Social Understanding",
            "author": "Wilf, Alex and Mathur, Leena and Mathew, Sheryl and Ko, Claire and Kebe, Youssouf and "
            "Liang, Paul Pu and Morency, Louis-Philippe",
            "howpublished": "https://github.com/abwilf/Social-IQ-2.0-Challenge",
            "year": "2023",
        },
    ),
}
SOCIALCUE = Citation(
    "socialcue",
    "The socialcue authors, 2026",
    "misc",
    "socialcue",
    {"title": "{socialcue}", "author": "{The socialcue authors}", "howpublished": "Software", "year": "2026"},
)


def benchmark_of(run: NamedRun) -> Citation | None:
    return _BENCHMARKS.get(run.record.manifest.suite_origin.get("benchmark", ""))


def suite_title(run: NamedRun) -> str:
    benchmark = benchmark_of(run)
    return benchmark.name if benchmark else run.results.suite


def labels_of(run: NamedRun) -> Citation | None:
    """Give the work that a run's labels come from, if any. Social Genome's come from Social-IQ."""
    is_labelled = benchmark_of(run) is _BENCHMARKS["social-genome"] and run.score("why.accuracy")
    return _BENCHMARKS["social-iq"] if is_labelled else None


def followed_by(run: NamedRun) -> list[Citation]:
    """List the benchmarks whose tasks a run sets on other items. Calls with an agent follow none."""
    manifest = run.record.manifest
    names = dict.fromkeys(AXES[axis].presentation.follows for axis in manifest.axes if not manifest.is_live)
    return [_BENCHMARKS[name] for name in names if name and _BENCHMARKS[name] is not benchmark_of(run)]


def bibtex(runs: Sequence[NamedRun]) -> str:
    works = (work for run in runs for work in (benchmark_of(run), labels_of(run), *followed_by(run)) if work)
    return "\n".join(dict.fromkeys(work.entry for work in (*works, SOCIALCUE)))
