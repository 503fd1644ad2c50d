(class_definition name: (_) @name) @class
(trait_definition name: (_) @name) @class
(object_definition name: (_) @name) @class
(enum_definition name: (_) @name) @class
(type_definition name: (_) @name) @type
(function_definition name: (identifier) @name) @function
(function_declaration name: (identifier) @name) @function
(compilation_unit (val_definition pattern: (identifier) @name) @variable)
(template_body (val_definition pattern: (identifier) @name) @variable)
(template_body (var_definition pattern: (identifier) @name) @variable)
(class_parameter name: (identifier) @name) @variable
(simple_enum_case name: (identifier) @name) @variable
(full_enum_case name: (identifier) @name) @variable
