"""The flame graph and the call graph that `dwell export` draws."""

import re
from xml.etree import ElementTree

from support.live import LiveTest, main

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAME = 'a<b> & "c" \\N [d]'


class Graphs(LiveTest):
    def export(self, format, stacks, *options, **how):
        path = self.fresh_path(".folded")
        path.write_bytes(stacks if isinstance(stacks, bytes) else stacks.encode())
        return self.dwell("export", "--format", format, *options, path, **how)

    def arcs(self, stacks):
        """Maps (caller, callee) to the arc's label, and whether it is dashed."""
        dot = self.export("dot", stacks).stdout
        names = dict(re.findall(r"(f\d+) \[label=<<font[^>]*><b> (.*?) </b>", dot))
        return {(names[caller], names[callee]): (label, "dashed" in rest) for caller, callee, label, rest
                in re.findall(r'(f\d+) -> (f\d+) \[label=" (\S+)[^"]*?\\l"(.*)', dot)}

    def texts(self, svg):
        return [text.text.strip() for text in ElementTree.fromstring(svg).iter(SVG + "text")]

    def test_a_flame_is_as_wide_as_its_share_and_stands_on_its_caller(self):
        picture = ElementTree.fromstring(self.export("flamegraph", "main;a 75\nmain;b;c 25\n").stdout)
        boxes = {group.find(SVG + "text").text: group.find(SVG + "rect").attrib
                 for group in picture.iter(SVG + "g")}
        width = {name: float(box["width"]) + 1 for name, box in boxes.items()}
        self.assertAlmostEqual(width["a"] / width["main"], 0.75, places=3)
        self.assertAlmostEqual(width["c"] / width["main"], 0.25, places=3)
        self.assertEqual(boxes["c"]["x"], boxes["b"]["x"])
        self.assertLess(int(boxes["c"]["y"]), int(boxes["b"]["y"]))

    def test_a_recursive_call_counts_once_in_a_stack(self):
        self.assertEqual(self.arcs("main;a;b;a;b 30\nmain;a 10\n"),
                         {("main", "a"): ("40.0", False), ("a", "b"): ("30.0", False),
                          ("b", "a"): ("30.0", False)})

    def test_a_call_through_functions_that_are_left_out_is_dashed(self):
        stacks = "".join(f"main;small{i};leaf 1\n" for i in range(300)) + "main;leaf 200\n"
        dot = self.export("dot", stacks).stdout
        self.assertRegex(dot, r'label=" 300[^"]*" [^\n]*dashed')
        self.assertRegex(dot, r'label=" 200[^"]*" (?![^\n]*dashed)')
        self.assertIn("300 functions", dot)

    def test_names_stay_text(self):
        self.need("dot")
        for format in ["flamegraph", "svg"]:
            texts = self.texts(self.export(format, f"main;{ODD_NAME} 5\n").stdout)
            self.assertIn(ODD_NAME, texts)
            texts = self.texts(self.export(format, b"main;escape\x1b byte\xff \xc3\xa9 5\n").stdout)
            self.assertIn("escape? byte? é", texts)

    def test_a_long_name_loses_its_template_arguments_before_its_end(self):
        name = "std::map<" + "std::basic_string<char>, " * 20 + "int>::find"
        for format in ["flamegraph", "dot"]:
            self.assertIn("std::map&#60;…&#62;::find", self.export(format, f"{name} 5\n").stdout)

    def test_pdf_and_postscript(self):
        self.need("dot")
        for format, magic in [("pdf", b"%PDF-"), ("ps", b"%!PS-")]:
            output = self.fresh_path("." + format)
            self.export(format, "main;a 5\n", "-o", output)
            self.assertEqual(output.read_bytes()[:5], magic)

    def test_without_graphviz_it_says_what_to_install(self):
        done = self.export("svg", "main;a 5\n", env={"PATH": "/nonexistent"}, status=2)
        self.assertIn("graphviz", done.stderr)

    def test_an_empty_selection_is_no_picture(self):
        for format in ["flamegraph", "dot"]:
            done = self.export(format, "main;a 5\n", "--ignore", "main", status=2)
            self.assertIn("nothing to draw", done.stderr)


if __name__ == "__main__":
    main()
