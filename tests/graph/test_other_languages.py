import pytest

from tests.graph.marks import check_marks

# The files, and the test that reaches `load`.
CASES = {
    "typescript": (
        {
            "src/io.ts": """
                export function load() {} // <definition load>
                export default class Disk {
                  read() {} // <definition read>
                  scan() { this.read() } // <call read>
                }
            """,
            "src/index.ts": "export { load as fetch } from './io.js' // <import load>\n",
            "src/all.ts": "export * from './index'\n",
            "src/use.test.tsx": """
                import { fetch } from './all' // <import load>
                import Store, * as io from './io'
                // load()
                type Size = number // <definition Size>
                let size: Size = 1 // <read Size>
                it('loads "it"', () => {
                  fetch('load()') // <call load>
                  io.load() // <call load>
                })
                function other(load, disk: Store, unknown) {
                  load()
                  disk.read() // <call read>
                  unknown.read() // <call? read>
                }
            """,
            "old.js": """
                const { load } = require('./src/io') // <import load>
                load() // <call load>
            """,
        },
        'loads "it"',
    ),
    "go": (
        {
            "go.mod": "module example.com/app\n",
            "io/disk.go": "package io\ntype Disk struct{}\nfunc load() {} // <definition load>\n",
            "io/read.go": """
                package io
                func (d *Disk) Read() { // <definition Read>
                    load() // <call load>
                }
            """,
            "main_test.go": """
                package main
                import store "example.com/app/io"
                func TestRead(t *testing.T) {
                    disk := &store.Disk{}
                    disk.Read() // <call Read>
                    load := 1
                    use(load).Read() // <call? Read>
                }
            """,
        },
        "TestRead",
    ),
    "rust": (
        {
            "src/lib.rs": """
                mod io;
                #[test]
                fn reads() { io::load(); } // <call load>
            """,
            "src/io.rs": """
                pub fn load() {} // <definition load>
                pub struct Disk;
                impl Disk {
                    fn read(&self) {} // <definition read>
                    fn scan(&self) { self.read() } // <call read>
                }
            """,
            "src/net/mod.rs": """
                use crate::io::{self, load as get, Disk}; // <import load>
                fn go(disk: &Disk) {
                    get(); // <call load>
                    disk.read(); // <call read>
                }
            """,
        },
        "reads",
    ),
    "java and kotlin": (
        {
            "src/main/java/a/Disk.java": """
                package a;
                public class Disk {
                    public void load() {} // <definition load>
                }
            """,
            "src/test/java/a/DiskTest.java": """
                package a;
                class DiskTest extends Disk {
                    @Test
                    void loads() { load(); } // <call load>
                }
            """,
            "src/main/kotlin/b/Use.kt": """
                package b
                import a.Disk
                fun use(disk: Disk) {
                    disk.load() // <call load>
                }
            """,
        },
        "DiskTest.loads",
    ),
    "c++": (
        {
            "include/io.h": """
                int load(int size); // <definition src/io.cc::load>
                class Disk {
                  void read(); // <definition read>
                };
            """,
            "src/io.cc": """
                #include "io.h"
                int load(int size) { return 0; } // <definition src/io.cc::load>
                void Disk::read() {} // <definition read>
            """,
            "src/other.c": "static int load(void) { return load(); }\n",
            "src/io_test.cc": """
                #include "io.h"
                TEST(Io, Loads) {
                  Disk* disk = make(load(1)); // <call src/io.cc::load>
                  disk->read(); // <call read>
                }
            """,
        },
        "Io.Loads",
    ),
    "c#": (
        {
            "App/Io/Disk.cs": "class Disk {\n  public void load() {} // <definition load>\n}\n",
            "Tests/DiskTests.cs": """
                using App.Io;
                class DiskTests {
                    [Fact]
                    void Loads() { var disk = new Disk(); disk.load(); } // <call load>
                }
            """,
        },
        "DiskTests.Loads",
    ),
    "php": (
        {
            "src/Io/Disk.php": """
                <?php
                class Disk {
                    function load() {} // <definition load>
                    function scan($load) { $this->load($load); } // <call load>
                }
            """,
            "tests/DiskTest.php": """
                <?php
                use App\\Io\\Disk;
                class DiskTest {
                    function testLoads(Disk $disk) { $disk->load(); } // <call load>
                }
            """,
        },
        "DiskTest.testLoads",
    ),
    "ruby": (
        {
            "lib/disk.rb": "class Disk\n  def load # <definition load>\n  end\nend\n",
            "spec/disk_spec.rb": """
                require "disk"
                it "loads" do
                  disk = Disk.new
                  disk.load # <call load>
                end
            """,
        },
        "loads",
    ),
    "bash": (
        {
            "lib.sh": "load() { :; } # <definition load>\n",
            "run.sh": 'source "$(dirname "$0")/lib.sh"\nload x # <call load>\necho load\n',
        },
        None,
    ),
}


@pytest.mark.parametrize("language", CASES)
def test_references_and_tests(graph_of, language):
    files, test = CASES[language]
    graph = graph_of(files)
    check_marks(graph)
    found = [(one.name, one.certainty) for one in graph.tests("load").tests]
    assert found == ([(test, "resolved")] if test else [])


def test_type_only_imports_make_a_mild_cycle(graph_of):
    graph = graph_of(
        {"a.ts": "import type { B } from './b'\n", "b.ts": "import { a } from './a'\n"}
    )
    (cycle,) = graph.cycles().cycles
    assert (cycle.modules, cycle.when) == (("a.ts", "b.ts"), "typing")


def test_a_namesake_in_another_language_is_no_reference(graph_of):
    graph = graph_of({"a.py": "def load(): ...\n", "b.js": "thing.load()\n"})
    assert [one.path for one in graph.refs("load").references] == ["a.py"]
