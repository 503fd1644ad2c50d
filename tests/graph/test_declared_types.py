"""A member is found through declared types. Each project has a namesake that must not be taken."""

import pytest

from tests.graph.marks import check_marks

PROJECTS = {
    "go": {
        "go.mod": "module example.com/app\n",
        "a.go": """
            package app
            import ("io"; "net/http"; "reflect"; "github.com/x/lib")
            type Disk struct{ Label string } // <definition Disk.Label>
            func (d *Disk) Set() {} // <definition Disk.Set>
            func (d *Disk) Close() {} // <definition Disk.Close>
            type Other struct{}
            func (o Other) Set() {}
            type Disks []*Disk
            type Rack struct {
                *Disk
                first *Disk
                byName map[string]Disks
                open func() *Disk
                req *http.Request
            }
            func find() (Other, *Disk) { return Other{}, nil }
            func use(r Rack, v reflect.Value, c io.Closer, third lib.Thing) {
                r.first.Set() // <call Disk.Set>
                r.Set() // <call Disk.Set>
                r.Disk.Set() // <call Disk.Set>
                r.byName["a"][0].Set() // <call Disk.Set>
                r.open().Set() // <call Disk.Set>
                other, disk := find()
                other.Set()
                // A comment that ends in a full stop.
                disk.Set() // <call Disk.Set>
                for _, disk := range r.byName["a"] { disk.Set() } // <call Disk.Set>
                any(r).(*Disk).Set() // <call Disk.Set>
                _ = Disk{Label: "a"} // <read Disk.Label>
                v.Field(0).Set(v)
                r.req.Header.Set("a", "b")
                third.Set() // <call? Disk.Set>
                c.Close() // <call? Disk.Close>
            }
        """,
    },
    "rust": {
        "src/lib.rs": """
            use std::{cell::Cell, sync::Arc};
            struct Disk { set: bool }
            impl Disk {
                fn new() -> Self { todo!() }
                fn open() -> Result<Disk, Other> { todo!() }
                fn set(&self) -> &Self { self } // <definition src/lib.rs:6>
            }
            struct Other;
            impl Other { fn set(&self) {} }
            enum Slot { Full(Disk), Empty }
            struct Rack { all: Vec<Disk>, spare: Option<Arc<Disk>>, cell: Cell<u8> }
            fn pair() -> (Other, Disk) { todo!() }
            impl Rack {
                fn go(&self, slot: Slot) {
                    Disk::new().set(); // <call src/lib.rs:6>
                    let disk = Disk::open();
                    let disk = disk?;
                    disk.set(); // <call src/lib.rs:6>
                    let flag = disk.set;
                    Disk::open()?.set(); // <call src/lib.rs:6>
                    self.all[1..].iter().next().unwrap().set(); // <call src/lib.rs:6>
                    for one in &self.all { one.set(); } // <call src/lib.rs:6>
                    if let Some(ref one) = self.spare { one.set(); } // <call src/lib.rs:6>
                    match slot { Slot::Full(one) => one.set() } // <call src/lib.rs:6>
                    let (other, second) = pair();
                    other.set();
                    second.set(); // <call src/lib.rs:6>
                    assert!(Disk::new().set()); // <call src/lib.rs:6>
                    self.cell.set(1);
                    self.all.iter().map(|one| one.set()); // <call? src/lib.rs:6>
                }
            }
        """,
    },
    "typescript": {
        "disk.ts": """
            export interface Base { named(): this }
            export interface Disk extends Base {
              set(): void // <definition Disk.set>
            }
            export class Other { set() {} }
            export class Rack {
              all: Map<string, Disk[]>
              constructor(private spare: Disk | null) {}
              get first(): Disk { return this.spare! }
              last() { return this.first }
              static make = (): Rack => new Rack(null)
              async load(): Promise<Disk> { this.spare?.set() } // <call Disk.set>
            }
            export namespace racks { export const make = Rack.make }
            const fake = { set() {} } // <definition? Disk.set>
        """,
        "use.ts": """
            import { racks, Other, type Disk } from './disk'
            async function use<T extends Disk>(given: T, other: Other) {
              const rack = racks.make()
              rack.first.named().set() // <call Disk.set>
              rack.last().set(); // <call Disk.set>
              (await rack.load()).set() // <call Disk.set>
              for (const one of rack.all.get('a')) one.set() // <call Disk.set>
              given.set() // <call Disk.set>
              rack.all.set('a', [])
              other.set()
            }
        """,
    },
    "java": {
        "Rack.java": """
            import java.util.List;
            class Disk {
                void set() {} // <definition Disk.set>
            }
            class Other extends Disk {
                void set() { super.set(); } // <call Disk.set>
            }
            class Rack<T extends Disk> {
                List<Disk> all;
                T spare;
                static Disk[] find() { return null; }
                void use(Object any, Other other) {
                    all.get(0).set(); // <call Disk.set>
                    this.spare.set(); // <call Disk.set>
                    var found = Rack.find();
                    found[0].set(); // <call Disk.set>
                    ((Disk) any).set(); // <call Disk.set>
                    if (any instanceof Disk disk) disk.set(); // <call Disk.set>
                    new Disk() // the next line continues it
                        .set(); // <call Disk.set>
                    all.set(0, null);
                    other.set();
                }
            }
            class Builder<B extends Builder<B>> {
                B named() { return null; }
            }
            class DiskBuilder extends Builder<DiskBuilder> {
                Disk build() { return named().build(); }
                void use() { this.named().build().set(); } // <call Disk.set>
            }
        """,
    },
    "kotlin": {
        "rack.kt": """
            class Disk {
                fun set() {} // <definition Disk.set>
            }
            class Other {
                fun set() {}
            }
            fun find(): Disk? = null
            class Rack(val spare: Disk, val other: Other) {
                val all: List<Disk> = listOf()
                val made = Disk()
                fun first() = spare
                fun use(any: Any, rack: Rack) {
                    spare.set() // <call Disk.set>
                    rack.made.set() // <call Disk.set>
                    find()?.set() // <call Disk.set>
                    val one = first()
                    one.set() // <call Disk.set>
                    for (each in all) each.set() // <call Disk.set>
                    val cast = any as Disk
                    cast.set() // <call Disk.set>
                    other.set()
                }
            }
        """,
    },
    "c#": {
        "Rack.cs": """
            class Disk {
                public void Set() {} // <definition Disk.Set>
            }
            class Other { public void Set() {} }
            class Rack {
                List<Disk> all;
                Other other;
                public Disk Disk { get; }
                Task<Disk> Load() => null;
                async void Use<T>(object any, T given) where T : Disk {
                    all[0].Set(); // <call Disk.Set>
                    this.Disk?.Set(); // <call Disk.Set>
                    Disk.Set(); // <call Disk.Set>
                    var one = await Load();
                    one.Set(); // <call Disk.Set>
                    foreach (var each in all) each.Set(); // <call Disk.Set>
                    if (any is Disk disk) disk.Set(); // <call Disk.Set>
                    given.Set(); // <call Disk.Set>
                    other.Set();
                }
            }
        """,
    },
    "c++": {
        "rack.h": """
            struct Disk {
              void set() {} // <definition Disk.set>
            };
            struct Other { void set() {} };
            class Rack {
              std::vector<Disk*> all_;
              std::unique_ptr<Disk> spare_;
              Disk* first_;
              Other other_;
              Disk two_[2];
              struct Shelf;
              Shelf* shelf_;
              std::string name_;
              const Disk& Find() const;
              void Use(void* any);
            };
        """,
        "rack.cc": """
            #include "rack.h"
            void Rack::Use(void* any) {
              first_->set(); // <call Disk.set>
              this->all_[0]->set(); // <call Disk.set>
              spare_->set(); // <call Disk.set>
              auto& found = Find();
              found.set(); // <call Disk.set>
              for (auto* each : all_) each->set(); // <call Disk.set>
              static_cast<Disk*>(any)->set(); // <call Disk.set>
              std::make_unique<Disk>()->set(); // <call Disk.set>
              two_[1].set(); // <call Disk.set>
              shelf_->top->set(); // <call Disk.set>
              other_.set();
              name_.set();
            }
            namespace io::disks { Disk* open(); }
            struct Rack::Shelf { Disk* top; };
            class RackTest { Rack::Shelf shelf_; };
            TEST_F(RackTest, Sets) {
              shelf_.top->set(); // <call Disk.set>
              io::disks::open()->set(); // <call Disk.set>
              elsewhere::open()->set(); // <call? Disk.set>
            }
        """,
    },
}


@pytest.mark.parametrize("language", PROJECTS)
def test_members_are_resolved_by_declared_types(graph_of, language):
    check_marks(graph_of(PROJECTS[language]))


def test_a_call_on_a_standard_type_may_run_an_override_or_an_extension(graph_of):
    java = """
        import java.util.*;
        class Bag extends AbstractList<String> {
            public int size() { return 0; } // <definition Bag.size>
        }
        class Box implements Iterable<String> {
            int size() { return 0; } // <definition Box.size>
            int of(List<String> names) { return names.size(); } // <call? Bag.size>
            public String toString() { return ""; } // <definition Box.toString>
            String of(Object any) { return any.toString(); } // <call? Box.toString>
            String of(StringBuilder text) { return text.toString(); }
        }
    """
    rust = """
        trait Loud {
            fn shout(&self) {} // <definition shout>
        }
        fn go(text: String) { text.shout() } // <call? shout>
    """
    check_marks(graph_of({"Bag.java": java, "src/lib.rs": rust}))
