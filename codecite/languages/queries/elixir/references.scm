; A variable cannot hide a function here, so only what is called or captured is a name.
(alias) @name
(call target: [(identifier) @call (dot right: (identifier) @call)])
(dot left: (identifier) @local)
(binary_operator operator: "|>" right: (identifier) @call)
(unary_operator operator: "&" operand: (binary_operator left: (identifier) @name operator: "/"))
((call target: (identifier) @_keyword (arguments . (identifier) @name)) (#match? @_keyword "^def"))
((call target: (identifier) @_callee) @import (#eq? @_callee "alias"))
((call target: (identifier) @_callee (arguments . (string) @title) (do_block)) @test
  (#any-of? @_callee "test" "property"))
((unary_operator
  operator: "@"
  operand: (call
    target: (identifier) @_attribute
    (arguments
      [(binary_operator left: (call target: (identifier) @label))
       (binary_operator left: (binary_operator left: (call target: (identifier) @label)))])))
  (#eq? @_attribute "spec"))
