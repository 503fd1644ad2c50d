[(identifier) (type_identifier)] @name
(field_identifier) @field
(parameter_declaration type: (_) @type declarator: (_) @local)
(compound_statement (declaration type: (_) @type declarator: (_) @local))
(for_statement initializer: (declaration type: (_) @type declarator: (_) @local))
[(compound_statement) (function_definition) (field_declaration)] @scope
(preproc_include) @import
[(preproc_def) (preproc_function_def)] @macro
(preproc_params (identifier) @label)
