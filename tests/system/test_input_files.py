"""--csv and --each-line read files as people save them, and name what they cannot read."""

import shlex

from harness import SystemTest


class InputTest(SystemTest):
    def dry_run(self, content, status=0):
        return self.nsctl(
            "run", "--dry-run", self.option, self.write("input", content), "--", *self.command, status=status
        )

    def assert_all_read_as(self, expected, forms):
        for name, content in forms.items():
            with self.subTest(name):
                self.assertEqual(
                    [shlex.split(line)[1:] for line in self.dry_run(content).out.splitlines()], expected
                )

    def assert_all_refused(self, messages):
        for content, message in messages.items():
            with self.subTest(content[:40]):
                run = self.dry_run(content, status=2)
                self.assertRegex(run.err, message)
                self.assertEqual(run.out, "")


class Sheets(InputTest):
    option, command = "--csv", ["echo", "{city}", "{size}"]
    PLAIN = "city,size\nKöln,1\nNew York,2\n"

    def test_every_way_of_saving_a_sheet_gives_the_same_rows(self):
        self.assert_all_read_as(
            [["Köln", "1"], ["New York", "2"]],
            {
                "plain": self.PLAIN,
                "no last newline": self.PLAIN.rstrip(),
                "Windows": "\ufeff" + self.PLAIN.replace("\n", "\r\n"),
                "old Mac": self.PLAIN.replace("\n", "\r"),
                "UTF-16 with tabs": self.PLAIN.replace(",", "\t").encode("utf-16"),
                "semicolons": self.PLAIN.replace(",", ";"),
                "separator hint": "sep=;\n" + self.PLAIN.replace(",", ";"),
                "quotes": '"city","size"\n"Köln","1"\n"New York","2"\n',
                "spaces": "city, size\nKöln, 1\nNew York, 2\n",
                "title": "Cities, by size\n\n" + self.PLAIN,
                "empty rows and columns": "city,size,,\nKöln,1,,\n,,,\n\nNew York,2,,\n",
                "other order and case": "Size,Note,CITY\n1,x,Köln\n2,y,New York\n",
                "two files joined": "city,size\nKöln,1\ncity,size\nNew York,2\n",
            },
        )

    def test_values_are_passed_on_as_they_are_written(self):
        self.assert_all_read_as(
            [["007", "1,50"]], {"semicolons": "city;size\n007;1,50\n", "quotes": 'city,size\n007,"1,50"\n'}
        )

    def test_a_sheet_that_cannot_be_read_is_refused_with_the_place(self):
        self.assert_all_refused(
            {
                "": "input has no header",
                "city,size\n": "no rows",
                "town,area\nBonn,1\n": "town area",
                "city,size\nBonn,1\nParis, Texas,2\n": "line 3.*quotes",
                "city,size\nBonn,1\nParis\n": "line 3.*size",
                'city,size\nBonn,1\n"Paris,2\n': "line 3.*quote",
                "city,size,size\nBonn,1,2\n": "line 1.*{size}",
                b"PK\x03\x04\x00\x00": "not a text file",
            }
        )

    def test_a_misspelt_column_is_pointed_out(self):
        self.assertRegex(self.dry_run("city,sise\nBonn,1\n").err, "{size}.*sise")


class Lines(InputTest):
    option, command = "--each-line", ["echo"]
    PLAIN = "Köln\nNew York, NY\n"

    def test_every_way_of_saving_a_list_gives_the_same_values(self):
        self.assert_all_read_as(
            [["Köln"], ["New York, NY"]],
            {
                "plain": self.PLAIN,
                "no last newline": self.PLAIN.rstrip(),
                "Windows": "\ufeff" + self.PLAIN.replace("\n", "\r\n"),
                "UTF-16": self.PLAIN.encode("utf-16"),
                "blank lines": "\nKöln\n  \n\nNew York, NY\n\n",
            },
        )

    def test_a_list_that_cannot_be_read_is_refused_with_the_place(self):
        self.assert_all_refused(
            {"\n\n": "no lines", "a\nb\0c\n": "line 2", "a\n" + "x" * 200_000: "line 2.*longer"}
        )

    def test_a_missing_file_is_named(self):
        self.assertIn(
            "absent.txt", self.nsctl("submit", "--each-line", "absent.txt", "--", "echo", status=2).err
        )
