[(identifier) (type_identifier)] @name
(scoped_identifier path: [(crate) (super)] @name)
(field_identifier) @field
(struct_expression body: (_ (field_initializer field: (field_identifier) @field))) @literal
(lifetime (identifier) @label)
(parameter pattern: (identifier) @local type: (_) @type)
(let_declaration pattern: (identifier) @local type: (_)? @type value: (_)? @value)
(for_expression pattern: (identifier) @local value: (_) @each)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
(let_declaration pattern: (tuple_pattern . [(identifier) (mut_pattern)] @local) value: (_) @value)
(let_declaration pattern: (tuple_pattern . (_) . [(identifier) (mut_pattern)] @local) value: (_) @second)
(tuple_struct_pattern type: (_) (identifier) @local)
(tuple_struct_pattern type: (scoped_identifier) @variant . [(identifier) (ref_pattern) (mut_pattern)] @local)
[(ref_pattern (identifier) @local) (reference_pattern (identifier) @local) (mut_pattern (identifier) @local)]
(field_pattern [(shorthand_field_identifier) (identifier)] @local)
((let_condition
  pattern: (tuple_struct_pattern type: (identifier) @_case [(identifier) (ref_pattern) (mut_pattern)] @local)
  value: (_) @each)
  (#any-of? @_case "Some" "Ok"))
((let_declaration
  pattern: (tuple_struct_pattern type: (identifier) @_case [(identifier) (ref_pattern) (mut_pattern)] @local)
  value: (_) @each)
  (#any-of? @_case "Some" "Ok"))
((match_expression
  value: (_) @each
  body: (match_block (match_arm pattern: (match_pattern
    (tuple_struct_pattern type: (identifier) @_case [(identifier) (ref_pattern) (mut_pattern)] @local)))))
  (#any-of? @_case "Some" "Ok"))
[(block) (function_item) (function_signature_item) (closure_expression) (match_arm) (if_expression)
 (while_expression) (for_expression) (impl_item) (struct_item) (enum_item) (trait_item) (type_item)] @scope
[(use_declaration) (extern_crate_declaration) (mod_item !body)] @import
(token_tree (token_tree) @arguments)

(impl_item trait: (_) @base type: (_) @implementer body: (_) @implementation)
(trait_item bounds: (_) @base)
(function_item name: (_) @defined return_type: (_) @type)
(function_signature_item name: (_) @defined return_type: (_) @type)
(const_item name: (_) @defined type: (_) @type)
(static_item name: (_) @defined type: (_) @type)
(type_item name: (_) @defined type: (_) @type)
(struct_item
  name: (_) @owner
  body: (field_declaration_list (field_declaration name: (_) @attribute type: (_) @type)))
(enum_item name: (_) @owner @type body: (enum_variant_list (enum_variant name: (_) @constant)))
(enum_variant name: (_) @defined body: (ordered_field_declaration_list . type: (_) @payload))
(type_parameter name: (_) @generic bounds: (_)? @type)
(where_predicate left: (type_identifier) @bounded bounds: (_) @type)
(trait_item body: (_ [(function_item name: (_) @extension) (function_signature_item name: (_) @extension)]))
