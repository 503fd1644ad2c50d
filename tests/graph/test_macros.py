from tests.graph.marks import check_marks


def test_the_body_of_a_c_macro_uses_names(graph_of):
    source = r"""
        void emit(const char *m) {} // <definition emit>
        #define LIMIT 3 // <definition LIMIT>
        #define TWICE (LIMIT * 2) // <read LIMIT>
        #define WARN(m) emit(m) // <call emit>
        #define LOUD(m) do { /* emit(m) */ \
            puts("emit(m)"); \
            emit(m); /* <call emit> */ \
        } while (0)
        #define APPLY(emit) emit(1)
        #define PASTE(kind) emit ## kind(kind ## emit)
        #define HANDLER emit // <read emit>
    """
    graph = graph_of({"log.c": f'{source}\nvoid run(void) {{ WARN("x"); }}\n'})
    check_marks(graph)
    assert [hop.target for hop in graph.chain("run", "emit").chain] == ["WARN", "emit"]


def test_rust_macros_and_their_arguments_use_names(graph_of):
    source = """
        pub fn emit(m: &str) {} // <definition emit>
        macro_rules! warn {
            ($m:expr) => { emit($m) }; // <call emit>
            () => { $crate::emit("") }; // <call emit>
        }
        fn run() {
            assert_eq!(emit("x"), ()); // <call emit>
            println!("emit()");
        }
    """
    check_marks(graph_of({"src/lib.rs": source}))
