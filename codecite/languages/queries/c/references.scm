[(identifier) (type_identifier)] @name
(field_identifier) @field
(parameter_declaration type: (_) @type declarator: (_) @local)
(compound_statement (declaration type: (_) @type declarator: (_) @local))
(for_statement initializer: (declaration type: (_) @type declarator: (_) @local))
[(compound_statement) (function_definition) (field_declaration)] @scope
(preproc_include) @import
[(preproc_def) (preproc_function_def)] @macro
(preproc_params (identifier) @label)

(enumerator name: (_) @enumerator)
([(translation_unit (declaration declarator: (_) @global) @statement)
  (preproc_if (declaration declarator: (_) @global) @statement)
  (preproc_ifdef (declaration declarator: (_) @global) @statement)
  (preproc_elif (declaration declarator: (_) @global) @statement)
  (preproc_else (declaration declarator: (_) @global) @statement)])
((type_definition type: (struct_specifier name: (_) @_tag !body) declarator: (_) @opaque)
  (#eq? @_tag @opaque))
