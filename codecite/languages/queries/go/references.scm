[(identifier) (type_identifier) (package_identifier)] @name
(field_identifier) @field
(keyed_element . (literal_element (identifier) @field))
(composite_literal body: (_ (keyed_element . (literal_element (identifier) @field)))) @literal
(parameter_declaration name: (identifier) @local type: (_) @type)
(variadic_parameter_declaration name: (identifier) @local)
(var_spec name: (identifier) @local type: (_)? @type)
(var_spec . name: (identifier) @local value: (expression_list . (_) @value))
(const_spec name: (identifier) @local type: (_)? @type)
(short_var_declaration left: (expression_list (identifier) @local))
(short_var_declaration left: (expression_list . (identifier) @local) right: (expression_list . (_) @value))
(short_var_declaration left: (expression_list . (_) . (identifier) @local) right: (_) @second)
(range_clause left: (expression_list (identifier) @local))
(range_clause left: (expression_list . (_) . (identifier) @local) right: (_) @each)
(type_switch_statement alias: (expression_list (identifier) @local))
(package_clause (package_identifier) @label)
[(block) (function_declaration) (method_declaration) (func_literal) (function_type) (method_elem)
 (if_statement) (for_statement) (type_switch_statement) (expression_switch_statement)
 (expression_case) (type_case) (type_spec)] @scope
(field_declaration !name) @base
(interface_type (type_elem . (_) .) @base)
(import_spec) @import

(function_declaration name: (_) @defined result: (_) @type)
(method_declaration name: (_) @defined parameters: (_) @parameters result: (_)? @type)
(method_elem name: (_) @defined parameters: (_) @parameters result: (_)? @type)
(type_spec name: (_) @defined type: (_) @type)
(type_alias name: (_) @defined type: (_) @type)
(type_spec name: (_) @interface type: (interface_type))
(type_spec
  name: (_) @owner
  type: (struct_type (field_declaration_list (field_declaration name: (_) @attribute type: (_) @type))))
(type_parameter_declaration name: (identifier) @generic type: (_) @type)
(method_declaration receiver: (parameter_list (parameter_declaration type: [
  (generic_type (type_arguments (type_elem (type_identifier) @generic)))
  (pointer_type (generic_type (type_arguments (type_elem (type_identifier) @generic))))])))
