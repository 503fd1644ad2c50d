[(variable) (constructor) (name)] @name
(constructor) @field
(qualified id: (_) @field)
(apply function: [(variable) @call (qualified id: (variable) @call)])
(infix_id (variable) @call)
((infix left_operand: (variable) @call operator: (operator) @_operator) (#eq? @_operator "$"))
(declarations (signature name: (variable) @label))
(pattern/variable) @local
[(function) (bind) (lambda) (alternative)] @scope
(import module: (module) @import)
((infix left_operand: (apply function: (variable) @_callee argument: (literal (string) @title))) @test
  (#any-of? @_callee "it" "prop" "testCase" "testProperty"))
