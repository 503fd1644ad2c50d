[(identifier) (type_identifier) (package_identifier)] @name
(field_identifier) @field
(keyed_element . (literal_element (identifier) @field))
(parameter_declaration name: (identifier) @local type: (_) @type)
(variadic_parameter_declaration name: (identifier) @local)
(var_spec name: (identifier) @local type: (_)? @type)
(const_spec name: (identifier) @local)
(short_var_declaration left: (expression_list (identifier) @local))
(short_var_declaration
  left: (expression_list . (identifier) @local .)
  right: (expression_list
    [(composite_literal type: (_) @type) (unary_expression operand: (composite_literal type: (_) @type))]))
(range_clause left: (expression_list (identifier) @local))
(package_clause (package_identifier) @local)
[(block) (function_declaration) (method_declaration) (func_literal) (function_type) (method_elem)
 (if_statement) (for_statement) (package_clause)] @scope
(field_declaration !name) @base
(import_spec) @import
