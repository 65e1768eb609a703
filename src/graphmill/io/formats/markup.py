"""GraphML and GEXF readers. Nested graphs are flattened, and direction is per edge."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from graphmill.io.formats import ParsedGraph
from graphmill.io.formats.records import GraphRecords
from graphmill.io.options import ReadOptions
from graphmill.io.parsing.files import InputFile


def read_graphml(file: InputFile, options: ReadOptions) -> ParsedGraph:
    root = _parse_xml(file, "graphml")
    if next(root.iter("hyperedge"), None) is not None:
        raise file.make_error("holds hyperedges, which graphmill does not read.")
    attribute_names: dict[str | None, str] = {}
    defaults: dict[str, dict[str, str]] = {"node": {}, "edge": {}}
    for key in root.findall("key"):
        attribute_names[key.get("id")] = attribute_name = key.get("attr.name") or key.get("id", "")
        for domain, values in defaults.items():
            if key.get("for", "all") in (domain, "all") and key.findtext("default"):
                values[attribute_name] = key.findtext("default", "").strip()

    def collect_attributes(element: Element) -> dict[str, str]:
        values = dict(defaults[element.tag])
        for data in element.findall("data"):
            if len(data) == 0:
                attribute_name = attribute_names.get(data.get("key")) or data.get("key", "")
                values[attribute_name] = (data.text or "").strip()
            elif label := data.findtext(".//NodeLabel", "").strip():  # yEd's display label
                values.setdefault("label", label)
        return values

    records = GraphRecords(str(file.path))
    for graph in root.iter("graph"):
        records.directed = graph.get("edgedefault") != "undirected"
        for node in graph.findall("node"):
            records.add_node(node.get("id"), collect_attributes(node))
        for edge in graph.findall("edge"):
            direction_flag = edge.get("directed")
            directed = (
                records.directed
                if direction_flag is None
                else direction_flag.lower() in ("true", "1")
            )
            # Some programs write a non-standard `weight` XML attribute.
            values = {"weight": edge.attrib["weight"]} if edge.get("weight") else {}
            values |= collect_attributes(edge)
            records.add_edge(edge.get("source"), edge.get("target"), directed, values)
    return _add_undeclared_nodes(records).build_graph(options)


def read_gexf(file: InputFile, options: ReadOptions) -> ParsedGraph:
    (graph,) = _parse_xml(file, "gexf").findall("graph")
    attribute_names: dict[tuple[str | None, str | None], str] = {}
    defaults: dict[str | None, dict[str, str]] = {"node": {}, "edge": {}}
    for group in graph.findall("attributes"):
        domain = group.get("class")
        for key in group.findall("attribute"):
            attribute_names[domain, key.get("id")] = attribute_name = key.get("title") or key.get(
                "id", ""
            )
            if key.findtext("default") and domain in defaults:
                defaults[domain][attribute_name] = key.findtext("default", "").strip()

    def collect_attributes(element: Element, xml_attributes: tuple[str, ...]) -> dict[str, str]:
        attvalues: dict[str, str] = {}
        for item in element.findall("attvalues/attvalue"):
            key = item.get("for") or item.get("id")
            attribute_name, value = (
                attribute_names.get((element.tag, key), key or ""),
                item.get("value", ""),
            )
            if attvalues.setdefault(attribute_name, value) != value:
                attvalues[attribute_name] = "changes over time"
        xml_values = {
            name: element.attrib[name] for name in xml_attributes if name in element.attrib
        }
        return defaults[element.tag] | xml_values | attvalues

    records = GraphRecords(str(file.path), name_attributes=("label",))
    default_edge_type = graph.get("defaultedgetype", "undirected").lower()
    records.directed = default_edge_type == "directed"
    for node in graph.iter("node"):
        records.add_node(node.get("id"), collect_attributes(node, ("label",)))
    for edge in graph.iter("edge"):
        values = collect_attributes(edge, ("weight", "timestamp", "start"))
        values.pop("networkx_key", None)
        if "start" in values:
            values.setdefault("time", values.pop("start"))
        directed = edge.get("type", default_edge_type).lower() == "directed"
        records.add_edge(edge.get("source"), edge.get("target"), directed, values)
    return _add_undeclared_nodes(records).build_graph(options)


def _parse_xml(file: InputFile, tag: str) -> Element:
    """Return the root element, with namespaces, which vary by version, stripped from all tags.

    Raise `InputError` unless the root is `tag` and contains exactly one `<graph>`.
    """
    try:
        root = ElementTree.fromstring(file.decode_text().lstrip())
    except ElementTree.ParseError as error:
        raise file.make_error(f"this is not well-formed XML: {error}.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    graph_count = len(root.findall("graph"))
    if root.tag != tag or graph_count != 1:
        raise file.make_error(
            f"needs <{tag}> with one <graph>, and has <{root.tag}> with {graph_count}."
        )
    return root


def _add_undeclared_nodes(records: GraphRecords) -> GraphRecords:
    """Add to `records` the endpoints that have no node element, and return it."""
    declared_count = len(records.nodes)
    for source, target, _, _ in records.edges:
        records.nodes.setdefault(source, {})
        records.nodes.setdefault(target, {})
    if added_count := len(records.nodes) - declared_count:
        records.notes.append(f"{added_count:,} of the nodes are named only by their edges.")
    return records
