/* Stands in for stream.c in a build without libxml2. */
#include "openmm/xml.h"

void tern_xml_stream_open(xml_reader *r)
{
    xml_refuse(r, "this Tern was built without libxml2, and reads no XML; install its headers "
                  "(libxml2-dev) and configure with -DTERN_XML=ON");
}

bool tern_xml_stream_next(xml_reader *r, xml_tag *tag)
{
    (void)r, (void)tag;
    return false;
}

void tern_xml_stream_close(xml_reader *r)
{
    (void)r;
}
