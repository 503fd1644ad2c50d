"""Overloads, and the accessors that Lombok and records make."""

import pytest

from tests.graph.marks import check_marks

OVERLOADS = {
    "java": {
        "A.java": """\
            class A extends Base {
                int glue; // <definition A.java:2>
                A glue(String a) { return this; } // <definition A.java:3>
                A glue(String a, int b) { return this; } // <definition A.java:4>
                A glue(Base a) { return this; } // <definition A.java:5>
                A glue(int a, int b, int... more) { return this; } // <definition A.java:6>
                void use(A a, Unknown u) {
                    use(glue); // <read A.java:2>
                    glue("x"); // <call A.java:3>
                    a.glue("x", 1) // <call A.java:4>
                        .glue(a); // <call A.java:5>
                    a.glue(1, 2, 3, 4); // <call A.java:6>
                    a.glue(u.get()); // <call? A.java:3> <call? A.java:5>
                    a.glue(); // <call Base.java:2>
                }
            }
        """,
        "Base.java": "class Base {\n  void glue() {} // <definition Base.java:2>\n}\n",
    },
    "kotlin": {
        "a.kt": """\
            class A {
                fun glue() {} // <definition a.kt:2>
                fun glue(a: Int, b: Int = 0) {} // <definition a.kt:3>
            }
            fun use(a: A) {
                a.glue() // <call a.kt:2>
                a.glue(1) // <call a.kt:3>
                a.glue(1) { 2 } // <call a.kt:3>
            }
        """,
    },
    "c#": {
        "a.cs": """\
            class A {
                void Glue() {} // <definition a.cs:2>
                void Glue(int a, int b = 0) {} // <definition a.cs:3>
                void Glue(int a, int b, int c, params int[] d) {} // <definition a.cs:4>
                void Use() {
                    Glue(); // <call a.cs:2>
                    Glue(1); // <call a.cs:3>
                    Glue(1, 2, 3); // <call a.cs:4>
                }
            }
        """,
    },
    "c++": {
        "a.h": """\
            class A {
              void glue(void); // <definition a.cc:2>
              void glue(const A& a, int b = 0); // <definition a.cc:3>
            };
        """,
        "a.cc": """\
            #include "a.h"
            void A::glue() {} // <definition a.cc:2>
            void A::glue(const A &other, int n) {} // <definition a.cc:3>
        """,
        "use.cc": """\
            #include "a.h"
            void use(A* a) {
              a->glue(); // <call a.cc:2>
              a->glue(*a); // <call a.cc:3>
            }
        """,
    },
}


@pytest.mark.parametrize("language", OVERLOADS)
def test_a_call_means_the_overload_that_takes_its_arguments(graph_of, language):
    check_marks(graph_of(OVERLOADS[language]))


def test_a_name_means_all_its_overloads_and_a_change_affects_their_callers(graph_of):
    one = "class A {\n  void f() {}\n  void f(int a) { %s}\n  void g() { f(1); }\n}\n"
    graph = graph_of({"A.java": one % ""})
    assert [found.line for found in graph.find("A.f")] == [2, 3]
    patch = (
        "--- a/A.java\n+++ b/A.java\n@@ -3 +3 @@\n-  void f(int a) { }\n+  void %s(int a) { %s}\n"
    )
    assert [use.line for use in graph.impact(patch=patch % ("f", "a++; ")).affected] == [4]
    assert [use.line for use in graph.impact(patch=patch % ("h", "")).dangling] == [4]


def test_accessors_that_are_not_written_are_uses_of_their_field(graph_of):
    order = """
        import lombok.*;
        @Data
        class Order {
            private Coupon coupon; // <definition Order.coupon>
            private boolean paid; // <definition Order.paid>
            private final int id; // <definition Order.id>
            @Getter(AccessLevel.NONE) private int secret; // <definition Order.secret>
            private int total; // <definition Order.total>
            int getTotal() { return 0; } // <definition Order.getTotal>
        }
        class Coupon {
            @Getter @Accessors(fluent = true) int code; // <definition Coupon.code>
            int rate; // <definition Coupon.rate>
        }
        record Line(Coupon deal) {} // <definition Line.deal>
    """
    pay = """
        class Pay {
            void go(Order o, Line line, Unknown u) {
                o.setCoupon(null); // <call Order.coupon>
                o.getCoupon().code(); // <call Order.coupon> <call Coupon.code>
                u.find().getCoupon(); // <call? Order.coupon>
                o.isPaid(); // <call Order.paid>
                o.getId(); // <call Order.id>
                o.setId(1);
                o.getSecret();
                o.getTotal(); // <call Order.getTotal>
                line.deal().code(); // <call Line.deal> <call Coupon.code>
                line.deal().getRate(); // <call Line.deal>
            }
        }
    """
    graph = graph_of({"Order.java": order, "Pay.java": pay})
    check_marks(graph)
    assert [found.name for found in graph.find("Order.getCoupon")] == ["Order.coupon"]


def test_any_line_of_a_function_that_is_written_twice_names_it(graph_of):
    graph = graph_of(
        {
            "a.ts": "function f(a: string): void\nfunction f(a: number): void\nfunction f(a) {}\n",
            "a.py": "class A:\n  @overload\n  def g(self): ...\n  def g(self, *a):\n    pass\n",
            "a.c": "#ifdef X\nvoid h(void) {}\n#else\nvoid h(void) {}\n#endif\n",
        }
    )
    places = {"a.ts:2": "f", "a.py:5": "A.g", "a.c:4": "h"}
    assert {place: graph.find(place)[0].name for place in places} == places
