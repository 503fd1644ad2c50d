"""Go's interfaces and Rust's traits."""

from tests.graph.marks import check_marks

GO = {
    "go.mod": "module example.com/shop\n",
    "api/api.go": """
        package api
        type Saver interface {
            Save(name string, data interface{}) error
        }
        type Store interface {
            Saver
            Load() []byte
        }
        type Sealed interface{ seal() }
        type Getter[T any] interface{ Fetch() T }
        func Persist(s Store) error {
            return s.Save("a", nil) // <call? Disk.Save>
        }
    """,
    "disk/types.go": """
        package disk
        type Disk struct{}
        type Cached struct{ *Disk }
        type Game struct{}
        type Queue []string
    """,
    "disk/methods.go": """
        package disk
        func (d *Disk) Save(path string, v any) (err error) { return nil } // <definition Disk.Save>
        func (c Cached) Load() []byte { return nil }
        func (g Game) Save(slot int, v any) error { return nil } // <definition Game.Save>
        func (g Game) seal() {}
        func (q Queue) Save(_ string, _ any) error { return nil }
        func (q Queue) Fetch() string { return "" }
    """,
    "disk/disk_test.go": """
        package disk
        import "example.com/shop/api"
        func TestPersist(t *testing.T) { api.Persist(Cached{}) }
    """,
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\n',
    "src/lib.rs": """
        mod extra;
        mod kinds;
        pub trait Flag: Sized + 'static {
            fn name(&self) -> u8;
            fn shout(&self) {} // <definition shout>
        }
        pub trait Switch: Flag {}
        fn show(flag: &dyn Flag) { flag.name(); } // <call? Color.name> <call? Far.name>
        fn all(flags: Vec<Box<dyn Flag + Send>>, one: impl Flag) {
            for flag in flags { flag.name(); } // <call? Color.name> <call? Far.name>
            Flag::name(&one); // <call? Color.name> <call? Far.name>
        }
        fn each<F>(flag: F) where F: Flag {
            flag.name(); // <call? Color.name> <call? Far.name>
        }
    """,
    "src/kinds.rs": """
        use crate::Flag;
        pub struct Color;
        pub struct Far;
        pub struct Other;
        impl Flag for Color {
            fn name(&self) -> u8 { 1 } // <definition Color.name>
        }
        impl Other {
            fn name(&self) {} // <definition Other.name>
        }
        fn go(color: Color) { color.shout() } // <call shout>
    """,
    "src/extra.rs": """
        use crate::kinds::Far;
        impl crate::Flag for Far {
            fn name(&self) -> u8 { 2 } // <definition Far.name>
        }
        impl crate::Flag for String {
            fn name(&self) -> u8 { 3 }
        }
    """,
}


def names(definitions):
    return sorted(one.name for one in definitions)


def test_a_go_type_implements_the_interfaces_whose_methods_it_has(graph_of):
    graph = graph_of(GO)
    check_marks(graph)
    assert names(graph.hierarchy("Saver").subclasses) == ["Cached", "Disk", "Queue", "Store"]
    assert names(graph.hierarchy("Store").subclasses) == ["Cached"]
    assert names(graph.hierarchy("Getter").subclasses) == ["Queue"]
    assert names(graph.hierarchy("Sealed").subclasses) == []
    assert names(graph.hierarchy("Saver.Save").overridden_by) == ["Disk.Save", "Queue.Save"]
    assert names(graph.tests("Disk.Save").tests) == ["TestPersist"]
    assert names(graph.tests("Game.Save").tests) == []


def test_a_rust_type_implements_a_trait_from_any_file(graph_of):
    graph = graph_of(RUST)
    check_marks(graph)
    assert names(graph.hierarchy("Flag").subclasses) == ["Color", "Far", "Switch"]
    assert [match.text for match in graph.unproven_heirs(["Flag"])] == [
        "impl crate::Flag for String {"
    ]
    overrides = graph.hierarchy("Flag.name").overridden_by
    assert names(overrides) == ["Color.name", "Far.name", "String.name"]
