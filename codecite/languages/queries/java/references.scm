[(identifier) (type_identifier)] @name
(formal_parameter type: (_) @type name: (identifier) @local)
(local_variable_declaration type: (_) @type declarator: (variable_declarator name: (identifier) @local))
(enhanced_for_statement type: (_) @type name: (identifier) @local)
(resource type: (_) @type name: (identifier) @local)
(catch_formal_parameter name: (identifier) @local)
(lambda_expression parameters: (identifier) @local)
(inferred_parameters (identifier) @local)
[(block) (method_declaration) (constructor_declaration) (lambda_expression)] @scope
[(superclass) (super_interfaces) (extends_interfaces)] @base
[(import_declaration) (package_declaration)] @import
