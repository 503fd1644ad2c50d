[(identifier) (constant)] @name
(call method: (identifier) @call)
(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (identifier) @local)
(keyword_parameter name: (identifier) @local)
(assignment left: (identifier) @local)
((assignment left: (identifier) @local right: (call receiver: (constant) @type method: (_) @_callee))
  (#eq? @_callee "new"))
[(method) (singleton_method) (block) (do_block)] @scope
(superclass) @base
((call !receiver method: (identifier) @_callee) @import
  (#any-of? @_callee "require" "require_relative"))
((call method: (identifier) @_callee arguments: (argument_list . (string) @title) block: (_)) @test
  (#any-of? @_callee "it" "test" "specify"))
