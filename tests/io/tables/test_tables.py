"""Delimited tables, as people and programs save them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import networkx as nx
import polars as pl
import pytest
from labelled import listed, node_times, pairs, roots

import graphage
from graphage import InputError
from graphage.io import limits
from graphage.io.tables import cells

CLEAN = "source,target,time\nAnn Lee,Zoé,1.5\nZoé,007,-2\n007,7,\n"
EDGES = [("Ann Lee", "Zoé"), ("Zoé", "007"), ("007", "7")]
TIMES = [1.5, -2, None]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(**members):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:bz2") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content.encode())
            archive.addfile(entry, io.BytesIO(content.encode()))
    return buffer.getvalue()


SAME_TABLE = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "spaces after commas": CLEAN.replace(",", " , "),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "bare returns": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "capitals": CLEAN.replace("source,target,time", "SOURCE ,Target ,TIME"),
    "other names": CLEAN.replace("source,target,time", "FromNodeId,to_id,year"),
    "title": "Contacts from May to June\n\n" + CLEAN,
    "padded title": "Contacts,,\n,,\n" + CLEAN,
    "export details": "Exported,2024-01-02\nBy,admin\n\n" + CLEAN,
    "comments": "# one, two\n% three\n" + CLEAN + "# the end\n",
    "commented header": "# " + CLEAN,
    "excel hint": "sep=,\n" + CLEAN,
    "fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas on rows": CLEAN.replace("5\n", "5,,\n"),
    "repeated header": CLEAN.replace("-2\n", "-2\n\ufeffsource,target,time\n"),
    "two kinds of accent": CLEAN.replace("\nZoé", "\nZoe\u0301"),
    "reordered": "time,w,target,source\n1.5,9,Zoé,Ann Lee\n-2,9,007,Zoé\nNA,9,7,007\n",
    "R csv": '"","from","to","time"\n"1","Ann Lee","Zoé",1.5\n"2","Zoé","007",-2\n"3","007","7",NA',
    "R table": '"from" "to" "t"\n"1" "Ann Lee" "Zoé" 1.5\n"2" "Zoé" "007" -2\n"3" "007" "7" NA',
    "aligned": 'from       to    time\n"Ann Lee"  Zoé    1.5\n Zoé       007   -2\n 007  7  nan\n',
    "note on two lines": 'from,to,time,note\nAnn Lee,Zoé,1.5,"a,\n""b"""\nZoé,007,-2,5"\n007,7,,\n',
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped(**{"data/e.csv": CLEAN, "README.md": "Hello", "__MACOSX/._e.csv": "x"}),
    "tar": tarred(**{"data/e.csv": CLEAN, "data/meta.e": "name: e"}),
}


@pytest.mark.parametrize("way", SAME_TABLE)
def test_a_table_saved_another_way_reads_the_same(read, way):
    network = read(SAME_TABLE[way])
    assert (pairs(network), listed(network.times)) == (EDGES, TIMES)
    assert network.n_nodes == 4


@pytest.mark.parametrize("way", ["note on two lines", "empty rows", "comments"])
def test_rows_may_straddle_blocks(read, monkeypatch, way):
    monkeypatch.setattr(cells, "_BLOCK_BYTES", 1)
    assert pairs(read(SAME_TABLE[way])) == EDGES


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a b", [("a", "b")]),
        ("# about\nA A#\n#tag A\n# a longer remark\n", [("A", "A#"), ("#tag", "A")]),
        ("from,to\n#tag,%d\n", [("#tag", "%d")]),
        ("NA,null\nnan,NA\n1e2,100\n", [("NA", "null"), ("nan", "NA"), ("1e2", "100")]),
        (f"{2**64} {2**64 + 1}\n3 {2**64}\n", [(f"{2**64}", f"{2**64 + 1}"), ("3", f"{2**64}")]),
        ('"Lee, A","say ""hi"""\nx," y"\n', [("Lee, A", 'say "hi"'), ("x", " y")]),
        ("Lee, A\tKim, B\nKim, B\tRao, C\n", [("Lee, A", "Kim, B"), ("Kim, B", "Rao, C")]),
        ("Ann Lee,Bo Kim\nBo Kim,Cy Rao\n", [("Ann Lee", "Bo Kim"), ("Bo Kim", "Cy Rao")]),
        ("a|1,b|2\nb|2,c|3\n", [("a|1", "b|2"), ("b|2", "c|3")]),
        ('"Big" Jo\t5" nail\nx\ty\n', [('"Big" Jo', '5" nail'), ("x", "y")]),
        ("1 2 0,5\n2 3 1,5\n", [("1", "2"), ("2", "3")]),
        ("1;2;0,5\n2;3;1,5\n", [("1", "2"), ("2", "3")]),
        ("1 2\t7\n2 3\t8\n", [("1", "2"), ("2", "3")]),
        ("a\tb\nb c\nc\t\td\n", [("a", "b"), ("b", "c"), ("c", "d")]),
        ("a,\tb\nb,\tc\n", [("a", "b"), ("b", "c")]),
        ("a -> b\nb -> c\n", [("a", "b"), ("b", "c")]),
        ("(0, 0)\t(0, 1)\n(0, 1)\t(1, 1)\n", [("(0, 0)", "(0, 1)"), ("(0, 1)", "(1, 1)")]),
        ("x^2 y\ny z\n", [("x^2", "y"), ("y", "z")]),
        ("node1,node2\nnode2,node3\n", [("node1", "node2"), ("node2", "node3")]),
        ("node1,node2\nash,elm\n", [("ash", "elm")]),
        ("parent1,child1\nparent1,child2\n", [("parent1", "child1"), ("parent1", "child2")]),
        ("root,1\n1,2\n", [("root", "1"), ("1", "2")]),
        ("#tag ann\nann #tip\n", [("#tag", "ann"), ("ann", "#tip")]),
        ("#some remark\nann #tip\n", [("ann", "#tip")]),
        ("from to\na|1 b;2\n", [("a|1", "b;2")]),
        ('"a,b" "c"\n', [("a,b", "c")]),
        ('from,to,"a long\nname"\na,b,c\n', [("a", "b")]),
        ("ann,bo\n7,bo\n", [("ann", "bo"), ("7", "bo")]),
        ("from,to\n-,-\na,b\na,-\n", [("-", "-"), ("a", "b"), ("a", "-")]),
        ("predator,prey\nfox,hare\n", [("fox", "hare")]),
        ("kinase,substrate\nP1,Q1\nP1,Q2\nP2,Q2\n", [("P1", "Q1"), ("P1", "Q2"), ("P2", "Q2")]),
        ("source,a\na,sink\n", [("source", "a"), ("a", "sink")]),
        ("# from A to B\n1 2 3 4\n", [("1", "2")]),
        ("u v\n1 2\n", [("1", "2")]),
        ("V1,V2\nash,elm\n", [("ash", "elm")]),
        (",0,1\n0,ash,elm\n1,elm,oak\n", [("ash", "elm"), ("elm", "oak")]),
        ("score,gene_a,gene_b\n9,TP53,MDM2\n", [("TP53", "MDM2")]),
        ("id,hero,foe,weight\n1,ash,elm,3\n", [("ash", "elm")]),
        ("source_type,Source,Target\nx,ash,elm\n", [("ash", "elm")]),
        ("from,to\nfrom,to\nto,a\n", [("from", "to"), ("to", "a")]),
        ("A list of edges\n\n1,2\n2,3\n", [("1", "2"), ("2", "3")]),
    ],
)
def test_labels_and_headers_are_told_apart(read, text, expected):
    network = read(text)
    assert pairs(network) == expected
    assert network.times is None


def test_from_and_to_as_words_deep_in_a_list_are_no_header(read):
    rows = [(f"w{n}", f"w{n + 1}") for n in range(15)] + [("from", "to"), ("to", "w1")]
    assert pairs(read("".join(f"{a} {b}\n" for a, b in rows))) == rows


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("1 2 7\n2 3 2001\n", None),
        ("1 2 1400000000\n2 3 1400000001.5\n", [1400000000, 1400000001.5]),
        ("1,2,-3,1400000000000\n", [1400000000000]),
        ("a b 1970-01-02\nb c NA\n", [86400, None]),
        ("a b 1970-01-02 00:01:00\n", [86460]),
        ("from,to,date,time\na,b,1970-01-02,00:01\n", [86460]),
        ("from,to,weight\na,b,1400000000\n", None),
        ("from,to,travel_time\na,b,3\n", None),
        ("from,to,time,time_low\na,b,3,2\n", [3]),
        ("from,to,date\na,b,19700102\n", [86400]),
        ("from,to,date\na,b,43832\n", [1577923200]),
        ("from,to,time\na,b,43832\n", [43832]),
        ("# u v t\n1 2 5\n", [5]),
        ("# sorted by time\n1 2 5\n", None),
        ("1;2;1.400.000.000\n", [1400000000]),
        ("% sym positive\n1 2 1400000000\n", None),
        ("% asym unweighted\n% 2 3 3\n1 2 1 4\n2 3 1\t9\n", [4, 9]),
    ],
)
def test_a_column_is_a_time_only_when_something_says_so(read, text, times):
    assert listed(read(text).times) == times


def test_options_choose_columns_by_name_or_number(read):
    text = "a,b,c,seen,left\nx,y,z,1,2\n"
    assert pairs(read(text, source="C", target=1, time="left")) == [("z", "x")]
    assert listed(read(text, source="a", target="b", time="4").times) == [1]
    assert read(CLEAN, time="none").times is None
    assert pairs(read("1400000000 1 2\n", time=1)) == [("1", "2")]
    assert pairs(read("a:b c\n", separator=":")) == [("a", "b c")]
    assert pairs(read("да,нет\n".encode("cp1251"), encoding="cp1251")) == [("да", "нет")]
    assert pairs(read(zipped(a="1 2", b="3 4"), sheet="b")) == [("3", "4")]


def test_direction_comes_from_the_file_or_the_user(read):
    assert not read(CLEAN).directed
    assert read(CLEAN, directed=True).directed
    assert read("# Directed graph: x\n# FromNodeId\tToNodeId\n1\t2\n").directed
    assert not read("# Undirected graph: x\n1\t2\n").directed
    assert read("% asym positive\n1 2\n").directed
    assert not read("% asym positive\n1 2\n", directed=False).directed


def test_the_two_sides_of_a_bipartite_konect_file_stay_apart(read):
    assert pairs(read("% bip unweighted\n1 1\n")) == [("left 1", "right 1")]


@pytest.mark.parametrize("delimiter", [" ", ",", "\t"])
def test_networkx_edge_lists_with_their_attributes(tmp_path, delimiter):
    graph = nx.Graph([("a", "b", {"weight": 2, "time": 7}), ("b", "c", {})])
    nx.write_edgelist(graph, tmp_path / "e", delimiter=delimiter)
    network = graphage.read(tmp_path / "e")
    assert (pairs(network), listed(network.times)) == ([("a", "b"), ("b", "c")], [7, None])
    assert graphage.read(tmp_path / "e", time="none").times is None


def test_a_line_list_gives_roots_and_node_dates(read):
    network = read(
        "date_of_onset,case_ID,infector,source\n"
        "1970-01-01,a,,funeral\n1970-01-03,b,a,\n,c,b,\n1970-01-02,d,NA,\n1970-01-04,e,x,\n"
    )
    assert pairs(network) == [("a", "b"), ("b", "c"), ("x", "e")]
    assert listed(network.times) == [2 * 86400, None, 3 * 86400]
    assert node_times(network) == {"a": 0, "b": 2 * 86400, "d": 86400, "e": 3 * 86400}
    assert roots(network) == ["a", "d", "x"]
    assert (network.directed, network.time_unit) == (True, "date")


def test_na_is_a_case_when_a_case_has_that_name(read):
    network = read("id,parent\nNA,\nb,NA\n")
    assert (pairs(network), roots(network)) == ([("NA", "b")], ["NA"])


def test_ids_that_pandas_turned_into_floats_are_the_same_cases(read):
    assert pairs(read("case,infector\n1,\n2,1.0\n3,2.0\n")) == [("1", "2"), ("2", "3")]


def test_two_parents_leave_the_root_open(read):
    assert read("parent,child\na,c\nb,c\n").roots is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "network.txt is empty"),
        (" \n\n", "is empty"),
        ("# only a comment\n", "no rows"),
        ("source,target\n", "line 1: no rows follow"),
        ("a\nb\n", "one column"),
        ("source,target\na,b\nc\n", "line 3: 'c' has 1 field"),
        ("source,target\na,b,c\n", "line 2: .* has 3 fields"),
        ("source,target,time\na,b,1\n\nb,c", "line 4: .* has 2 fields"),
        ("a,b\nb,c,1\nc,d,2\n", "line 1: .* has 2 fields"),
        ("from,to,time\na,b,1,\nb,c\n", "line 3: .* has 2 fields"),
        ("from,to,time\na,b\nb,c,1,2\n", "line 2: .* has 2 fields"),
        ("Ann Lee,Bo\nCy Rao\n", "line 2"),
        ("1 2\n" * 500 + "3 4 5\n", "line 501"),
        ("source,target\na,b\n,c\n", "line 3: column 'source' is empty"),
        ('source,target\n"a,b\nc,d\n', "line 2: a quote"),
        ('source,target\n"a,b\nc,"d"\n', "line 2: a quote"),
        ("source,target,time\na,b,1\nb,c,soon\n", "line 3, column 'time': 'soon' is not a time"),
        ("source,target,time\na,b,inf\n", "not finite"),
        ("source,target,date,year\na,b,1,2\n", "--time"),
        ("source,target,date\na,b,01/02/2020\n", "--date-format '%d/%m/%Y'"),
        ("p,q,r\n1,2,3\n", "--source and --target"),
        ("source,date\n1,2\n", "--target"),
        ("a;x,b;y\nb;y,c;z\n", "--separator"),
        ("2 30\n" + "0 1\n" * 30, "line 1: these are the counts"),
        ("1400000000 1 2\n", "--time 1"),
        ("cat,dog\nfrom,to\nto,cat\n", "line 2: this looks like a header"),
        ("from,to,time\n-,-,-\n1,2,3\n", "line 2: .* units"),
        (",2,1400000000\n2,3,1400000000\n", "line 1: column 1 is empty"),
        ("from,to\n1,2\nTotal,2\n", "line 3: 'Total' is a totals row"),
        ("% sym positive\n% 99999999999 2 2\n1 2\n", "line 2: 99,999,999,999 edges are declared"),
        ("<!DOCTYPE html>\n<p>Not found</p>", "web page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:1\nsize 2\n", "LFS"),
        (bytes(range(256)) * 4, "not text|NUL"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut off"),
        (zipped(a=CLEAN)[:-30], "cut off"),
        (zipped(a="1 2", b="3 4"), "holds 2 files; choose one with --sheet"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_tables_are_refused_with_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "sender"}, "no column 'sender' for --source; it has 'source'"),
        ({"source": 1, "target": 1}, "same column"),
        ({"time": "source", "source": "source"}, "both nodes and times"),
        ({"format": "doc"}, "Unknown format"),
        ({"encoding": "klingon"}, "Unknown encoding"),
        ({"encoding": "ascii"}, "line 2: the text is not valid ascii"),
        ({"separator": "::"}, "one character"),
    ],
)
def test_bad_options_are_refused(read, options, message):
    with pytest.raises(InputError, match=message):
        read(CLEAN, **options)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    with pytest.raises(InputError, match="does not exist"):
        graphage.read(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        graphage.read(tmp_path)


@pytest.mark.parametrize(
    ("limit", "value", "content", "message"),
    [
        ("MAX_EDGES", 2, "1 2\n" * 3, "over the limit of 2"),
        ("MAX_BYTES", 5, "1 2\n" * 3, "over the limit"),
        ("MAX_COLUMNS", 3, "1 2 3 4\n", "limit of 3 columns"),
        ("MAX_DEPTH", 2, "(((a)));", "nested deeper"),
        ("_ALWAYS_UNPACKED", 1000, gzip.compress(b"1 2\n" * 10**5, mtime=0), "200 times its size"),
        ("_ALWAYS_UNPACKED", 1000, zipped(a="1 2\n" * 10**5), "200 times its size"),
        ("_BYTES_PER_EDGE", 2**60, "1 2\n", "GiB of memory"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_limits(read, monkeypatch, limit, value, content, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_parquet_file_from_an_untidy_spreadsheet(tmp_path):
    rows = [("a", "b", "3"), (None, None, None), ("b ", "c", "n/a"), ("c", "a", "1")]
    pl.DataFrame(rows, ["source", "target", "count"], orient="row").write_parquet(tmp_path / "e")
    network = graphage.read(tmp_path / "e")
    assert (network.n_edges, network.n_nodes, network.weights) == (3, 4, None)
    assert "row 2, column 'count'" in " ".join(network.notes)
    assert "only by spaces" in " ".join(network.notes)
