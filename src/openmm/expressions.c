/* What custom forces share. Tern evaluates no expressions: it knows a few by sight. */
#include "openmm/reader.h"

#define BLANKS " \t\r\n"

/* Blanks and a last semicolon do not count. */
static bool has_form(const char *text, const char *form, double *number)
{
    for (; *form; form++) {
        text += strspn(text, BLANKS);
        if (*form == '#') {
            const char *start = text;
            *number = tern_text_number(start, &text);
            if (text == start || strspn(start, "0123456789.eE+-") < (size_t)(text - start))
                return false;
        } else if (*text++ != *form) {
            return false;
        }
    }
    text += strspn(text, BLANKS);
    text += *text == ';';
    return !text[strspn(text, BLANKS)];
}

size_t tern_openmm_match(reader *o, const char *type, const char *const *forms, size_t count,
                         double *number)
{
    const char *energy = tern_xml_text(&o->xml, "energy", NULL);
    for (size_t i = 0; i < count; i++)
        if (has_form(energy, forms[i], number))
            return i;
    xml_refuse(&o->xml, "a %s with the energy \"%.160s\" is not supported; Tern knows \"%s\"", type,
               energy, forms[0]);
    return 0;
}

void tern_openmm_refuse_any(reader *o, const char *element)
{
    if (!tern_xml_find(&o->xml, element))
        return;
    if (tern_xml_find(&o->xml, NULL))
        xml_refuse(&o->xml, "the %s of a custom force are not supported", element);
    tern_xml_leave(&o->xml);
}

void tern_openmm_read_declarations(reader *o, const char *element, int count,
                                   const char *const *names, const char **attributes)
{
    static const char *const places[] = {"param1", "param2"};
    xml_reader *r = &o->xml;
    int found = 0;
    for (int k = 0; k < count; k++)
        attributes[k] = NULL;
    tern_xml_enter(r, element);
    for (; tern_xml_find(r, "Parameter"); found++) {
        const char *name = tern_xml_text(r, "name", NULL);
        int k = 0;
        while (k < count && (attributes[k] || strcmp(name, names[k]) != 0))
            k++;
        if (k < count)
            attributes[k] = places[found];
        else
            xml_refuse(r, "the parameter %.60s of a custom force is not supported", name);
        tern_xml_leave(r);
    }
    for (int k = 0; k < count; k++)
        if (!attributes[k])
            xml_refuse(r, "a custom force is only supported with %s among its %s", names[k],
                       element);
    tern_xml_leave(r);
    tern_openmm_refuse_any(o, "GlobalParameters");
    tern_openmm_refuse_any(o, "ComputedValues");
    tern_openmm_refuse_any(o, "EnergyParameterDerivatives");
}
