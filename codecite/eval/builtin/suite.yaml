name: builtin
labels: model-labelled
repos:
  click: # Python
    pypi: click==8.1.7
    sha256: ca9853ad459e787e2192211578cc907e7594e294c7ccc834310722b41b9ca6de
    questions: click.jsonl
  express: # JavaScript
    npm: express@4.21.2
    sha256: fc43a91e7dc7affb53c6ad7123a4f35485ed3c45226ae7a3847b7738e783e008
    questions: express.jsonl
  immer: # TypeScript, beside its own built bundles
    npm: immer@10.1.1
    sha256: 946cc79684ad1e080b09d4f2da14247b272aa667f3aaa100f35846148689f08f
    questions: immer.jsonl
  jiter: # Rust
    pypi: jiter==0.7.1
    sha256: 448cf4f74f7363c34cdef26214da527e8eeffd88ba06d0b80b485ad0667baf5d
    questions: jiter.jsonl
  kiwisolver: # C++
    pypi: kiwisolver==1.4.7
    sha256: 9893ff81bd7107f7b685d3017cc6583daadb4fc26e4a888350df530e41980a60
    questions: kiwisolver.jsonl
