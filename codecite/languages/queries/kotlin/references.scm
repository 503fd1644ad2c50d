(identifier) @name
(parameter . (identifier) @local (user_type)? @type)
(variable_declaration . (identifier) @local (user_type)? @type)
[(block) (function_declaration) (lambda_literal)] @scope
(delegation_specifiers) @base
[(import) (package_header)] @import
