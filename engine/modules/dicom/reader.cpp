/* GDCM in a process of its own. It parses and decodes; clengine.volume.dicom groups, sorts and rescales.
 *
 * The argument lists the wanted tags, in hexadecimal. A request ends with a zero byte:
 *   "h TAG PATH"          -> "SYNTAX OFFSET IS_IMAGE", a message for each wanted element, and an empty one.
 *                            The offset is that of the pixels, if they have that tag
 *   "p FRAME BYTES PATH"  -> that frame's pixels, counted from 0, if all frames make BYTES
 *   "b START BYTES PATH"  -> bytes of uncompressed pixels as stored, for kinds that GDCM makes no image of
 * On any failure the program ends, which is how GDCM's own assertions fail too. */
#include "../voxels/channel.h"

#include <fstream>
#include <gdcmPixmapReader.h>
#include <gdcmSequenceOfItems.h>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

namespace
{

using Tags = std::set<gdcm::Tag>;

/* Where an element lies. */
struct Place {
    uint32_t frame;    /* 0 if it holds for all */
    uint32_t sequence; /* the innermost, or 0 */
    uint32_t item;     /* of that sequence, from 1 */
};

/* Of floats, doubles and whole numbers. */
Tags pixel_tags()
{
    return {{0x7fe0, 0x0008}, {0x7fe0, 0x0009}, {0x7fe0, 0x0010}};
}

constexpr size_t base_memory = 64 << 20;
constexpr size_t memory_per_byte = 128; /* of a header, which may be deflated */
constexpr size_t meta_bytes = 512;
constexpr size_t best_deflate_ratio = 1032;

void require(bool condition)
{
    if (!condition)
        _exit(1);
}

size_t size_of(const char *path)
{
    struct stat status = {};
    require(stat(path, &status) == 0);
    return static_cast<size_t>(status.st_size);
}

/* GDCM sets aside and clears whatever length an element claims, up to 4 GiB. */
void limit_memory(rlim_t bytes)
{
#ifndef __SANITIZE_ADDRESS__
    struct rlimit limit = {};
    getrlimit(RLIMIT_DATA, &limit);
    limit.rlim_cur = std::min(bytes, limit.rlim_max);
    setrlimit(RLIMIT_DATA, &limit);
#else
    static_cast<void>(bytes);
#endif
}

bool is_sequence(const gdcm::DataElement &element)
{
    const gdcm::ByteValue *value = element.GetByteValue();
    const char item_tag[] = {'\xfe', '\xff', '\x00', '\xe0'};
    return !value || (value->GetLength() >= 8 && memcmp(value->GetPointer(), item_tag, sizeof item_tag) == 0);
}

/* An element goes as its place, its tag and its bytes. Sequences are flattened. */
// NOLINTNEXTLINE(misc-no-recursion)
void put_elements(FILE *replies, const gdcm::DataSet &elements, const Tags &wanted, Place place)
{
    const gdcm::Tag per_frame_groups(0x5200, 0x9230);
    for (const gdcm::DataElement &element : elements.GetDES()) {
        if (wanted.count(element.GetTag()) == 0 || element.IsEmpty())
            continue;
        const uint32_t tag = element.GetTag().GetElementTag();
        if (!is_sequence(element)) {
            const uint32_t head[] = {place.frame, place.sequence, place.item, tag};
            std::string message(reinterpret_cast<const char *>(head), sizeof head);
            message.append(element.GetByteValue()->GetPointer(), element.GetByteValue()->GetLength());
            channel_put(replies, message.data(), message.size());
            continue;
        }
        const gdcm::SmartPointer<gdcm::SequenceOfItems> items = element.GetValueAsSQ();
        for (uint32_t item = 1; items && item <= items->GetNumberOfItems(); item++)
            put_elements(replies, items->GetItem(item).GetNestedDataSet(), wanted,
                         {element.GetTag() == per_frame_groups ? item : place.frame, tag, item});
    }
}

/* GDCM cannot seek past pixels of another kind in such a file, and must be told before it has parsed any. */
bool is_deflated(const char *path)
{
    std::string head(meta_bytes, '\0');
    std::ifstream(path, std::ios::binary).read(&head[0], meta_bytes);
    return head.find("1.2.840.10008.1.2.1.99") != std::string::npos;
}

void put_header(FILE *replies, char *request, const Tags &wanted)
{
    const gdcm::Tag pixel_data(static_cast<uint32_t>(strtoul(request, &request, 16)));
    const char *path = request + 1;
    const size_t size = size_of(path);
    channel_limit_time(size);
    limit_memory(base_memory + memory_per_byte * size);
    gdcm::Reader reader;
    reader.SetFileName(path);
    require(reader.ReadUpToTag(pixel_data, is_deflated(path) ? Tags{pixel_data} : pixel_tags()));
    const gdcm::FileMetaInformation &meta = reader.GetFile().GetHeader();
    const char *syntax = meta.GetDataSetTransferSyntax().GetString();
    gdcm::MediaStorage storage;
    const bool is_image = storage.SetFromHeader(meta) && gdcm::MediaStorage::IsImage(storage);
    const std::string summary = std::string(syntax ? syntax : "?") + " " +
                                std::to_string(static_cast<long long>(reader.GetStreamCurrentPosition())) +
                                (is_image ? " 1" : " 0");
    channel_put_text(replies, summary.c_str());
    put_elements(replies, reader.GetFile().GetDataSet(), wanted, {});
    channel_put_text(replies, "");
}

/* The last file that was decoded, since its other frames are likely to be next. */
struct Decoded {
    std::string path;
    std::vector<char> pixels;
    size_t frame_bytes = 0;
};

void decode(Decoded &decoded, const char *path, size_t bytes)
{
    channel_limit_time(bytes);
    limit_memory(RLIM_INFINITY);
    gdcm::PixmapReader reader;
    reader.SetFileName(path);
    require(reader.Read());
    const gdcm::Pixmap &image = reader.GetPixmap();
    require(image.GetBufferLength() == bytes);
    decoded.path = path;
    decoded.frame_bytes = bytes / (image.GetNumberOfDimensions() > 2 ? image.GetDimension(2) : 1);
    decoded.pixels.resize(bytes + 1); /* GDCM pads an odd length */
    require(image.GetBuffer(decoded.pixels.data()));
}

void put_frame(FILE *replies, char *request, Decoded &decoded)
{
    const size_t frame = strtoull(request, &request, 10);
    const size_t bytes = strtoull(request, &request, 10);
    if (decoded.path != request + 1)
        decode(decoded, request + 1, bytes);
    require((frame + 1) * decoded.frame_bytes <= bytes);
    channel_put(replies, decoded.pixels.data() + frame * decoded.frame_bytes, decoded.frame_bytes);
}

void load_stored(Decoded &stored, const char *path)
{
    channel_limit_time(best_deflate_ratio * size_of(path));
    limit_memory(base_memory + 4 * best_deflate_ratio * size_of(path));
    gdcm::Reader reader;
    reader.SetFileName(path);
    require(reader.Read());
    const gdcm::DataSet &elements = reader.GetFile().GetDataSet();
    stored = {path, {}, 0};
    for (const gdcm::Tag &tag : pixel_tags())
        if (const gdcm::ByteValue *value = elements.GetDataElement(tag).GetByteValue())
            stored.pixels.assign(value->GetPointer(), value->GetPointer() + value->GetLength());
}

void put_bytes(FILE *replies, char *request, Decoded &stored)
{
    const size_t start = strtoull(request, &request, 10);
    const size_t bytes = strtoull(request, &request, 10);
    if (stored.path != request + 1)
        load_stored(stored, request + 1);
    require(start + bytes <= stored.pixels.size());
    channel_put(replies, stored.pixels.data() + start, bytes);
}

} // namespace

int main(int count, char **arguments)
try {
    FILE *replies = channel_open();
    FILE *requests = fdopen(dup(CHANNEL_DESCRIPTOR), "r");
    require(requests != nullptr);
    Tags wanted;
    require(count == 2);
    std::istringstream tags(arguments[1]);
    for (uint32_t tag = 0; tags >> std::hex >> tag;)
        wanted.emplace(tag);

    Decoded decoded;
    char *request = nullptr;
    size_t room = 0;
    while (getdelim(&request, &room, '\0', requests) > 2) {
        if (request[0] == 'h')
            put_header(replies, request + 2, wanted);
        else if (request[0] == 'b')
            put_bytes(replies, request + 2, decoded);
        else
            put_frame(replies, request + 2, decoded);
        fflush(replies);
    }
    free(request);
    return 0;
} catch (...) {
    return 1;
}
