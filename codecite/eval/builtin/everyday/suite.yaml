name: builtin-everyday
labels: model-labelled
repos:
  linkding: # A Python web application
    git: https://github.com/sissbruecker/linkding
    commit: 65813a75404b1319aca8b09700fadc0b15adabaf
    questions: linkding.jsonl
  gotify: # A Go server with a TypeScript front end
    git: https://github.com/gotify/server
    commit: d543a8aad22fcbebf25e76d201b4317882b5e148
    questions: gotify.jsonl
  shaarli: # A PHP web application
    git: https://github.com/shaarli/Shaarli
    commit: cff8aad75eb40562064cca246648fd60fe90eb00
    questions: shaarli.jsonl
  sidekiq: # Ruby
    git: https://github.com/sidekiq/sidekiq
    commit: 1bb4aa06e5aa178a114a5e855f9f3d5c24f6c61b
    questions: sidekiq.jsonl
  hikaricp: # Java
    git: https://github.com/brettwooldridge/HikariCP
    commit: 604d7d5838e96afbbdd4e19eedab7497cf368eb6
    questions: hikaricp.jsonl
  fd: # A Rust command
    git: https://github.com/sharkdp/fd
    commit: ee20f426ddf338ac7ead5c5f00ea49258005caaf
    questions: fd.jsonl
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
