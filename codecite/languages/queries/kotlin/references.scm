(identifier) @name
(parameter . (identifier) @local [(user_type) (nullable_type)]? @type)
(variable_declaration . (identifier) @local [(user_type) (nullable_type)]? @type)
(property_declaration (variable_declaration . (identifier) @local) "=" . (_) @value)
(for_statement (variable_declaration . (identifier) @local) . (_) @each)
[(block) (function_declaration) (lambda_literal) (for_statement) (class_declaration)] @scope
(delegation_specifiers) @base
[(import) (package_header)] @import
(value_arguments) @arguments
(call_expression (call_expression (value_arguments) @arguments) (annotated_lambda) @lambda)

(function_declaration name: (_) @defined (function_value_parameters) @parameters)
(function_declaration name: (_) @defined (function_value_parameters) . [(user_type) (nullable_type)] @type)
(function_declaration name: (_) @defined (function_body "=" . (_) @value))
(class_declaration
  name: (_) @owner
  (primary_constructor (class_parameters
    (class_parameter (identifier) @attribute [(user_type) (nullable_type)]? @type))))
(class_declaration name: (_) @owner @type (enum_class_body (enum_entry (identifier) @constant)))
(type_parameter (identifier) @generic (user_type)? @type)
(function_declaration (user_type) name: (_) @extension)
