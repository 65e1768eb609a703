"""The registry of the methods that a config can name. It imports only their parameters."""

from graphmill.methods.block_model import parameters as block_model
from graphmill.methods.embedding import parameters as embedding
from graphmill.methods.knowledge_graph import parameters as knowledge_graph
from graphmill.methods.link_prediction import parameters as link_prediction
from graphmill.methods.propagation import parameters as propagation
from graphmill.methods.spec import MethodEntry, Preset
from graphmill.methods.stacking import parameters as stacking
from graphmill.methods.triple_prediction import parameters as triple_prediction

ZHU_2003 = (
    "Zhu, Ghahramani and Lafferty (2003). Semi-supervised learning using Gaussian fields "
    "and harmonic functions. ICML."
)
WOLPERT_1992 = "Wolpert (1992). Stacked generalization. Neural Networks."
LIBEN_NOWELL_2007 = (
    "Liben-Nowell and Kleinberg (2007). The link-prediction problem for social networks. "
    "Journal of the American Society for Information Science and Technology."
)

PROPAGATION_METHODS = {
    "majority": MethodEntry(
        method_type="classifier",
        parameters=propagation.GraphParameters,
        code="graphmill.methods.propagation.majority:Majority",
        title="Training majority",
        color="#999999",
        default_for=("classification",),
    ),
    "hmn": MethodEntry(
        method_type="classifier",
        parameters=propagation.HMNParameters,
        code="graphmill.methods.propagation.hmn:HMN",
        title="HMN",
        color="#0072B2",
        citation=ZHU_2003,
        default_for=("classification",),
    ),
    "lgc": MethodEntry(
        method_type="classifier",
        parameters=propagation.LGCParameters,
        code="graphmill.methods.propagation.lgc:LGC",
        title="LGC",
        color="#E69F00",
        citation=(
            "Zhou, Bousquet, Lal, Weston and Schölkopf (2004). Learning with local and global "
            "consistency. NIPS."
        ),
        default_for=("classification",),
    ),
    "parw": MethodEntry(
        method_type="classifier",
        parameters=propagation.PARWParameters,
        code="graphmill.methods.propagation.parw:PARW",
        title="PARW",
        color="#009E73",
        citation=(
            "Wu, Li, So, Wright and Chang (2012). Learning with partially absorbing random walks."
            " NIPS."
        ),
        default_for=("classification",),
    ),
    "omni": MethodEntry(
        method_type="classifier",
        parameters=propagation.OMNIPropParameters,
        code="graphmill.methods.propagation.omni:OMNIProp",
        title="OMNI-Prop",
        color="#D55E00",
        citation=(
            "Yamaguchi, Faloutsos and Kitagawa (2015). OMNI-Prop: seamless node classification on"
            " arbitrary label correlation. AAAI."
        ),
        default_for=("classification",),
    ),
    "camlp": MethodEntry(
        method_type="classifier",
        parameters=propagation.CAMLPParameters,
        code="graphmill.methods.propagation.camlp:CAMLP",
        title="CAMLP",
        color="#CC79A7",
        citation=(
            "Yamaguchi, Faloutsos and Kitagawa (2016). CAMLP: confidence-aware modulated label "
            "propagation. SDM."
        ),
        default_for=("classification",),
    ),
    "mad": MethodEntry(
        method_type="classifier",
        parameters=propagation.MADParameters,
        code="graphmill.methods.propagation.mad:MAD",
        title="MAD",
        color="#56B4E9",
        citation=(
            "Talukdar and Crammer (2009). New regularized algorithms for transductive learning. "
            "ECML PKDD."
        ),
        default_for=("classification",),
    ),
    "auto": MethodEntry(
        method_type="classifier",
        parameters=propagation.AutoParameters,
        code="graphmill.methods.propagation.auto:AutoPropagation",
        title="Auto",
        color="#000000",
        citation=(
            "Kumar, Langton and Gatterbauer (2020). Factorized graph representations for semi-"
            "supervised learning from sparse data. SIGMOD."
        ),
        default_for=("classification",),
    ),
    "harmonic": MethodEntry(
        method_type="regressor",
        parameters=propagation.HarmonicParameters,
        code="graphmill.methods.propagation.regression:HarmonicRegressor",
        title="Harmonic",
        color="#0072B2",
        citation=ZHU_2003,
        presets={
            "harmonic-tuned": Preset(
                "Harmonic (tuned)",
                tune={"lamb": [0, 0.01, 0.1, 1, 10]},
                default_for=("regression",),
            )
        },
    ),
}
METHODS = PROPAGATION_METHODS | {
    "stack": MethodEntry(
        method_type="classifier",
        parameters=stacking.StackParameters,
        code="graphmill.methods.stacking.predictor:NodePredictor",
        title="Stack",
        color="#882255",
        citation=WOLPERT_1992,
        default_for=("classification",),
    ),
    "attributes": MethodEntry(
        method_type="classifier",
        parameters=stacking.StackParameters,
        code="graphmill.methods.stacking.predictor:AttributePredictor",
        title="Attributes alone",
        color="#999933",
    ),
    "stack-values": MethodEntry(
        method_type="regressor",
        parameters=stacking.StackParameters,
        code="graphmill.methods.stacking.regressor:NodeRegressor",
        title="Stack",
        color="#882255",
        citation=WOLPERT_1992,
        default_for=("regression",),
    ),
    "attributes-values": MethodEntry(
        method_type="regressor",
        parameters=stacking.StackParameters,
        code="graphmill.methods.stacking.regressor:AttributeRegressor",
        title="Attributes alone",
        color="#999933",
    ),
    "deepwalk": MethodEntry(
        method_type="embedder",
        parameters=embedding.DeepWalkParameters,
        code="graphmill.methods.embedding.deepwalk:DeepWalk",
        title="DeepWalk",
        color="#332288",
        citation=(
            "Perozzi, Al-Rfou and Skiena (2014). DeepWalk: online learning of social "
            "representations. KDD."
        ),
        default_for=("embedding", "classification"),
    ),
    "spectral": MethodEntry(
        method_type="embedder",
        parameters=embedding.SpectralParameters,
        code="graphmill.methods.embedding.spectral:SpectralEmbedding",
        title="Spectral embedding",
        color="#6699cc",
        citation=(
            "Qiu, Dong, Ma, Li, Wang and Tang (2018). Network embedding as matrix factorization: "
            "unifying DeepWalk, LINE, PTE, and node2vec. WSDM."
        ),
    ),
    "vectors": MethodEntry(
        method_type="embedder",
        parameters=embedding.VectorFileParameters,
        code="graphmill.methods.embedding.vector_file:VectorFile",
        title="Vectors from a file",
        color="#117733",
        file_parameter="file",
    ),
    "links": MethodEntry(
        method_type="pair scorer",
        parameters=link_prediction.LinkPredictorParameters,
        code="graphmill.methods.link_prediction.predictor:LinkPredictor",
        title="LinkPredictor",
        color="#000000",
        citation=(
            "Ghasemian, Hosseinmardi, Galstyan, Airoldi and Clauset (2020). Stacking models for "
            "nearly optimal link prediction in complex networks. PNAS."
        ),
        default_for=("links",),
        presets={"links-forecast": Preset("LinkPredictor (forecast)", {"forecast": True})},
    ),
    "common-neighbours": MethodEntry(
        method_type="pair scorer",
        parameters=link_prediction.ScorerParameters,
        code="graphmill.methods.link_prediction.classic:CommonNeighbors",
        title="Common neighbours",
        color="#56B4E9",
        citation=LIBEN_NOWELL_2007,
        default_for=("links",),
    ),
    "adamic-adar": MethodEntry(
        method_type="pair scorer",
        parameters=link_prediction.ScorerParameters,
        code="graphmill.methods.link_prediction.classic:AdamicAdar",
        title="Adamic-Adar",
        color="#E69F00",
        citation="Adamic and Adar (2003). Friends and neighbors on the Web. Social Networks.",
        default_for=("links",),
    ),
    "resource-allocation": MethodEntry(
        method_type="pair scorer",
        parameters=link_prediction.ScorerParameters,
        code="graphmill.methods.link_prediction.classic:ResourceAllocation",
        title="Resource allocation",
        color="#009E73",
        citation=(
            "Zhou, Lü and Zhang (2009). Predicting missing links via local information. "
            "European Physical Journal B."
        ),
        default_for=("links",),
    ),
    "degree-product": MethodEntry(
        method_type="pair scorer",
        parameters=link_prediction.ScorerParameters,
        code="graphmill.methods.link_prediction.classic:DegreeProduct",
        title="Product of degrees",
        color="#999999",
        citation=LIBEN_NOWELL_2007,
        default_for=("links",),
    ),
    "triples": MethodEntry(
        method_type="triple scorer",
        parameters=triple_prediction.TriplePredictorParameters,
        code="graphmill.methods.triple_prediction.predictor:TriplePredictor",
        title="TriplePredictor",
        color="#D55E00",
        citation="Meilicke, Chekol, Ruffinelli and Stuckenschmidt (2019). Anytime bottom-up rule "
        "learning for knowledge graph completion. IJCAI. Lacroix, Usunier and Obozinski (2018). "
        "Canonical tensor decomposition for knowledge base completion. ICML.",
        default_for=("ranking", "completion"),
    ),
    "complex": MethodEntry(
        method_type="triple scorer",
        parameters=knowledge_graph.ComplExParameters,
        code="graphmill.methods.knowledge_graph.complex:ComplEx",
        title="ComplEx",
        color="#3B4CC0",
        citation="Trouillon, Welbl, Riedel, Gaussier and Bouchard (2016). Complex embeddings for "
        "simple link prediction. ICML. Lacroix, Usunier and Obozinski (2018). Canonical tensor "
        "decomposition for knowledge base completion. ICML.",
        default_for=("ranking",),
    ),
    "transe": MethodEntry(
        method_type="triple scorer",
        parameters=knowledge_graph.TransEParameters,
        code="graphmill.methods.knowledge_graph.transe:TransE",
        title="TransE",
        color="#882255",
        citation="Bordes, Usunier, Garcia-Durán, Weston and Yakhnenko (2013). Translating "
        "embeddings for modeling multi-relational data. NIPS.",
        presets={
            "transe-modern": Preset(
                "TransE (softmax)", {"loss": "softmax"}, default_for=("ranking",)
            )
        },
    ),
    "rescal": MethodEntry(
        method_type="triple scorer",
        parameters=knowledge_graph.RESCALParameters,
        code="graphmill.methods.knowledge_graph.rescal:RESCAL",
        title="RESCAL",
        color="#44AA99",
        citation="Nickel, Tresp and Kriegel (2011). A three-way model for collective learning on "
        "multi-relational data. ICML. Nickel, Tresp and Kriegel (2012). Factorizing YAGO: scalable "
        "machine learning for linked data. WWW.",
        default_for=("ranking", "tensor"),
    ),
    "sbm": MethodEntry(
        method_type="partitioner",
        parameters=block_model.BlockModelParameters,
        code="graphmill.methods.block_model.model:BlockModel",
        title="Block model",
        color="#0072B2",
        citation=(
            "Peixoto (2014). Hierarchical block structures and high-resolution model selection in "
            "large networks. Physical Review X 4. "
            "Peixoto (2018). Nonparametric weighted stochastic block models. Physical Review E 97. "
            "Peixoto (2020). Merge-split Markov chain Monte Carlo for community detection. "
            "Physical Review E 102. "
            "Peixoto (2014). The graph-tool Python library. figshare."
        ),
        default_for=("blocks",),
    ),
}


def get_built_in_variants() -> dict[str, tuple[str, Preset]]:
    """Return (method name, preset) by variant name. A method's name is its default variant."""
    variants = {}
    for name, method in METHODS.items():
        variants[name] = name, Preset(method.title, default_for=method.default_for)
        for variant, preset in method.presets.items():
            variants[variant] = name, preset
    return variants


def get_default_variants(task: str) -> list[str]:
    """Return the variants that `task` runs when an experiment lists none."""
    return [
        name for name, (_, preset) in get_built_in_variants().items() if task in preset.default_for
    ]
