/* dwell's own recordings. */
#include "import/importer.h"
#include "import/summing.h"
#include "store/file/reader.h"

static bool recognise(const struct import_input *input)
{
    return recording_recognise(input->data, input->size);
}

static struct error *read_recording(const struct import_input *input, struct store *store)
{
    return (input->options->needs_no_times ? recording_read_summed
                                           : recording_read)(input->data, input->size, store);
}

const struct importer importer_dwell = {
    .name = "dwell",
    .recognise = recognise,
    .read = read_recording,
};
