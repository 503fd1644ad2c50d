[(identifier) (type_identifier)] @name
(cascade_selector (identifier) @field)
(label (identifier) @label)
(formal_parameter (type_identifier)? @type name: (identifier) @local)
(formal_parameter . (identifier) @local .)
(initialized_variable_definition (type_identifier)? @type name: (identifier) @local)
[(block) (function_expression) (class_body)] @scope
[(superclass) (interfaces)] @base
[(import_specification) (library_export) (part_directive)] @import
((expression_statement
  . (identifier) @_callee
  . (selector (argument_part (arguments . (argument (string_literal) @title))))) @test
  (#any-of? @_callee "test" "testWidgets"))
