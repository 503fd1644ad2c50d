(name) @name
(variable_name (name) @local)
(simple_parameter type: (_) @type name: (variable_name (name) @local))
(assignment_expression left: (variable_name (name) @local) right: (object_creation_expression (name) @type))
[(function_definition) (method_declaration)] @scope
[(base_clause) (class_interface_clause)] @base
(namespace_use_declaration) @import
(namespace_definition !body) @import
