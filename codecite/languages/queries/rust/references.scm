[(identifier) (type_identifier)] @name
(field_identifier) @field
(parameter pattern: (identifier) @local type: (_) @type)
(let_declaration pattern: (identifier) @local type: (_)? @type)
(let_declaration pattern: (identifier) @local value: (struct_expression name: (_) @type))
(for_expression pattern: (identifier) @local)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern type: (_) (identifier) @local)
[(block) (function_item) (function_signature_item) (closure_expression) (match_arm)] @scope
[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import
