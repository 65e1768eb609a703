"""Match column names to roles, such as source, target, weight and time."""

import re
from collections import defaultdict
from collections.abc import Sequence

MAX_COLUMNS = 200
MAX_NAME_LENGTH = 80

_NODE = "node|vertex|id|name|user|label"
_SOURCE = "source|src|subject|head"
_TARGET = "target|tgt|trg|dst|dest|destination|object|tail"
# These also name the two ends of a period, a range or a message.
_FROM = "from|start|origin|orig|sender|citing|follower|parent|caller"
_TO = "to|end|receiver|recipient|cited|followee|followed|child|callee"
ROLE_PATTERNS = {
    "source": f"({_NODE}){{0,2}}({_SOURCE})({_NODE}){{0,2}}",
    "target": f"({_NODE}){{0,2}}({_TARGET})({_NODE}){{0,2}}",
    "weight": "(edge)?(weights?|value|count|strength|(combined)?score|freq|frequency|w|wt)",
    "time": "t|ts|(unix|start|created)?(time|timestamp|date|datetime|year)|createdat|day",
    "quantity": ".*(score|weight|rating|count|amount|price|time|date|year|lat|lon|lng|age)s?",
    "head": "(head|h|subject|subj|s|source|src|from|start|e1|entity1|node1|lhs)(entity|id|name)?",
    "relation": "(relation(ship)?|rel|r|pred(icate)?|p|(meta)?edge|property|interaction|type|label)"
    "(type|id|name)?",
    "tail": "(tail|t|object|obj|o|target|dst|to|end|e2|entity2|node2|rhs)(entity|id|name)?",
    "node": "(node|vertex|id|name|user){1,3}",
    "class": "(node)?(labels?|class|classes|category|group|community|cluster|modularityclass"
    "|type|y|target|value)",
    "split": "(is)?(train|training|val|valid|validation|test|split|fold)(mask|set)?",
    "index": "|unnamed0|index|row|no|nr|id|edgeid",
}
# Columns of two different node types suggest a bipartite graph.
NODE_TYPE_PATTERNS = {
    "person": "user|customer|client|member|person|people|actor|author|student|pupil|teacher"
    "|employee|manager|mentor|director|reviewer|character|player|friend|buyer|seller|visitor",
    "work": "item|movie|film|product|book|song|track|paper|article|post|page|anime|game|video",
    "group": "group|event|company|board|club|course|organi[sz]ation|business|team|project|venue",
    "topic": "tag|hashtag|topic|keyword|word|term|genre",
    "gene": "gene|protein|tf",
    "disease": "disease|phenotype|symptom",
    "drug": "drug|compound|chemical",
    "plant": "plant|host",
    "animal": "pollinator|parasite",
}
_LAST_WORDS = {"weight": "weight|score|count|strength|frequency", "time": "date|time|timestamp"}
_DIRECTED_ROLES = [
    ("sender|send", "receiver|recipient|receive"),
    ("winner", "loser"),
    ("rater", "ratee|rated"),
    ("truster|trustor", "trustee"),
    ("predator", "prey"),
    ("prey", "predator"),
    ("citing", "cited"),
    ("follower", "followee|followed"),
    ("caller", "callee"),
    ("origin|orig", "destination|dest"),
    ("exporter", "importer"),
]
_ENDPOINT_WORD_PAIRS = [
    (f"{_SOURCE}|{_FROM}", f"{_TARGET}|{_TO}"),
    ("1", "2"),
    ("0", "1"),
    ("a|x|u|i|left|one", "b|y|v|j|right|two"),
]


def _strip_type(name: str) -> str:
    """Remove the type suffix that RecBole and Neo4j write, as in `rating:float`."""
    return re.sub(r"(?<=\w):(token|float|int|long|double|string)$", "", name[:MAX_NAME_LENGTH])


def normalize_name(name: str) -> str:
    """Return `name` casefolded, without a type suffix, punctuation or whitespace."""
    return re.sub(r"[\W_]", "", _strip_type(name).casefold())


def split_words(name: str) -> list[str]:
    """Return the casefolded words of `name`: the same for `FromNodeId` and `from_node_id`."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+", _strip_type(name))
    return [word.casefold() for word in words]


def find_by_role(column_names: Sequence[str] | None, role: str) -> list[int]:
    """Return the positions of the names that match `ROLE_PATTERNS[role]`."""
    return [
        i
        for i, name in enumerate(column_names or [])
        if re.fullmatch(ROLE_PATTERNS[role], normalize_name(name))
    ]


def find_weight_columns(column_names: Sequence[str] | None) -> list[int]:
    """Return the positions of weight-like names, with those that contain "weight" first."""
    return sorted(
        find_by_role(column_names, "weight"),
        key=lambda i: "weight" not in normalize_name((column_names or [])[i]),
    )


def find_names_ending_in(column_names: Sequence[str], role: str) -> list[int]:
    """Return the positions of names whose last word fits `role`, as `Assay Score`, `TRIP_DATE`."""
    last_words = [(split_words(name) or [""])[-1] for name in column_names[:MAX_COLUMNS]]
    return [i for i, word in enumerate(last_words) if re.fullmatch(_LAST_WORDS[role], word)]


def find_numbered_series(column_names: Sequence[str], min_length: int = 2) -> list[int]:
    """Return the positions of the first series such as `friend1`, `friend2`, or an empty list."""
    by_stem = defaultdict(list)
    for column, name in enumerate(column_names[:MAX_COLUMNS]):
        if match := re.fullmatch(r"(\D+)\d+", normalize_name(name)):
            by_stem[match[1]].append(column)
    return next((columns for columns in by_stem.values() if len(columns) >= min_length), [])


def are_directed_roles(source: str, target: str) -> bool:
    """Return whether two column names imply directed edges, as sender and recipient do."""
    return any(
        set(start.split("|")) & set(split_words(source))
        and set(end.split("|")) & set(split_words(target))
        for start, end in _DIRECTED_ROLES
    )


def infer_node_type(name: str) -> str | None:
    """Return the key of `NODE_TYPE_PATTERNS` that matches the column `name`, or None."""
    stem = re.sub("(id|name|symbol|title)?s?$", "", normalize_name(name), count=1)
    node_types = (
        node_type
        for node_type, nouns in NODE_TYPE_PATTERNS.items()
        if re.fullmatch(f"({nouns})s?", stem)
    )
    return next(node_types, None)


def has_header_word(cell: str) -> bool:
    """Return whether a multi-word `cell` has a typical header word, such as `name` or `person`."""
    words = split_words(cell) if " " in cell else []
    return any(
        infer_node_type(word) or re.fullmatch(f"{_NODE}|{_SOURCE}|{_TARGET}", word)
        for word in words
    )


def find_source_and_target(column_names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of names that can only mean source and target, or None."""
    sources, targets = find_by_role(column_names, "source"), find_by_role(column_names, "target")
    return (sources[0], targets[0]) if sources and targets else None


def find_paired_columns(column_names: Sequence[str]) -> list[tuple[int, int]]:
    """Return position pairs whose names differ only in an endpoint word, as `gene_a`, `gene_b`."""
    pairs: set[tuple[int, int]] = set()
    word_lists = [_split_endpoint_words(words) for words in column_names[:MAX_COLUMNS]]
    for source_pattern, target_pattern in _ENDPOINT_WORD_PAIRS:
        columns_by_stem: dict[tuple[int, str], list[int]] = defaultdict(list)
        for column, words in enumerate(word_lists):
            for i, word in enumerate(words):
                for endpoint, pattern in enumerate((source_pattern, target_pattern)):
                    if re.fullmatch(pattern, word):
                        columns_by_stem[endpoint, "".join(words[:i] + words[i + 1 :])].append(
                            column
                        )
        for (endpoint, stem), columns in columns_by_stem.items():
            if endpoint == 0 and (1, stem) in columns_by_stem:
                pair = columns[0], columns_by_stem[1, stem][0]
                joined = normalize_name(column_names[pair[0]]) + normalize_name(
                    column_names[pair[1]]
                )
                is_word = len(joined) > 4 or joined in ("uv", "ij")
                if pair[0] != pair[1] and (len(stem) > 1 or is_word) and not stem.isdecimal():
                    pairs.add(pair)
    # The first two of `x1, x2, x3` are no pair.
    series = find_numbered_series(column_names, min_length=3)
    return sorted(pair for pair in pairs if pair[0] not in series)


def _split_endpoint_words(name: str) -> list[str]:
    """Return the words of `name`, also splitting compounds such as `fromnode` and `nodea`."""
    match = re.fullmatch(
        f"({_SOURCE}|{_TARGET}|{_FROM}|{_TO})(({_NODE}){{1,2}})", normalize_name(name)
    )
    match = match or re.fullmatch(
        f"({_NODE}|{NODE_TYPE_PATTERNS['gene']})([ab])", normalize_name(name)
    )
    return [match[1], match[2]] if match else split_words(name)


def is_header(row: Sequence[str]) -> bool:
    """Return whether `row` has the column names of an edge, triple or label table."""
    role_sets = [("source", "target"), ("head", "relation", "tail"), ("node", "class")]
    if any(
        all(find_by_role(row[:MAX_COLUMNS], role) for role in required) for required in role_sets
    ):
        return True
    if sum(infer_node_type(name) is not None for name in row[:MAX_COLUMNS]) >= 2:
        return True
    # BRCA1 and BRCA2 are a pair of genes, but GENE1 and GENE2 are a pair of column names.
    for first, _ in find_paired_columns(row):
        stem = row[first].rstrip("012 _")
        is_symbol = stem.isupper() and stem != row[first]
        if not is_symbol or infer_node_type(stem) or find_by_role([stem], "node"):
            return True
    return False
