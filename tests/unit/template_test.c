/* Renders the template in argv[1] on fixed data, with C's escaping. */
#include "template.h"

#include <stdio.h>

int main(int argc, char **argv)
{
    struct scope scope = {0};
    scope_vector items = {0};
    struct buffer out = {0};

    scope_text(add_scope(&items), "name", "a");
    scope_text(add_scope(&items), "name", "b");
    scope_list(&scope, "items", items);
    scope_list(&scope, "none", (scope_vector){0});
    scope_text(&scope, "name", "top");
    scope_text(&scope, "text", "say \"{{name}}\"");
    scope_text(&scope, "null", NULL);
    scope_code(&scope, "code", "\"as is\"");
    scope_flag(&scope, "yes", true);
    if (argc != 2 || !template_render("template", argv[1], &scope, escape_c, &out))
        return 1;
    fputs(out.text, stdout);
    return 0;
}
