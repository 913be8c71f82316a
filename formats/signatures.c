#include "signatures.h"

#include "format.h"

#include <string.h>

typedef struct signature {
    int place;
    const char *bytes;
    size_t length;
} signature;

#define AT(place, bytes)                                                                           \
    { place, bytes, sizeof(bytes) - 1 }

static bool is_signed(const char *head, const signature *mark) {
    return mark->length && memcmp(head + mark->place, mark->bytes, mark->length) == 0;
}

/* Its text header has 40 lines that begin with C, in EBCDIC or in ASCII. */
static bool is_segy(const char *head) {
    int lines = 0;
    for (size_t i = 0; i < 40; i++)
        lines += head[80 * i] == *head && (*head == 'C' || *head == '\xc3');
    const int format = (unsigned char)head[3224] | (unsigned char)head[3225];
    return lines > 20 && !(head[3224] && head[3225]) && format >= 1 && format <= 16;
}

/* A record of version 2 begins with a number of six digits and a letter for its quality. */
static bool is_miniseed(const char *head) {
    char number[8] = "";
    memcpy(number, head, 7);
    return strspn(number, "0123456789") == 6 && head[6] && strchr("DRQMV", head[6]) &&
           (!head[7] || head[7] == ' ');
}

const char *extension_by_content(const char head[SIGNATURE_BYTES]) {
    static const struct {
        const char *extension;
        signature mark;
    } known[] = {{".tdms", AT(0, "TDSm")},      {".lvm", AT(0, "LabVIEW Measurement")},
                 {".mat", AT(0, "MATLAB 5.0")}, {".npy", AT(0, "\x93NUMPY")},
                 {".wav", AT(8, "WAVE")},       {".tif", AT(0, "II*\0")},
                 {".tif", AT(0, "MM\0*")},      {".tif", AT(0, "II+\0\10\0")},
                 {".tif", AT(0, "MM\0+\0\10")}};
    for (size_t i = 0; i < COUNT(known); i++)
        if (is_signed(head, &known[i].mark)) return known[i].extension;
    return is_segy(head) ? ".sgy" : "";
}

#define OBSPY "ObsPy converts it to SEG-Y, or to arrays for NPY"
#define AS_WAV "save it as WAV"
#define AS_CSV "save it as CSV"
#define AS_TIFF "save it as TIFF"
#define AS_ARRAY "save its values as NPY or HDF5"
#define UNPACK "unpack it first"

static const struct {
    const char *name, *remedy, *extensions;
    signature marks[3];
} foreign[] = {
    {"miniSEED", OBSPY, ".mseed .miniseed .msd .seed .ms3 ", {AT(0, "MS\3")}},
    {"classic netCDF (netCDF-3)",
     "only netCDF-4 is, and nccopy -k nc4 converts it",
     "",
     {AT(0, "CDF\1"), AT(0, "CDF\2"), AT(0, "CDF\5")}},
    {"SAC", OBSPY, ".sac ", {{0}}},
    {"SEG-2", OBSPY, ".sg2 .seg2 ", {AT(0, "\x55\x3a\1\0")}},
    {"SEG-D", "save it as SEG-Y", ".segd .sgd ", {{0}}},
    {"Seismic Unix", "segyhdrs and segywrite make SEG-Y of it", ".su ", {{0}}},
    {"the index of a TDMS file", "give the .tdms file", ".tdms_index ", {AT(0, "TDSh")}},
    {"NI's TDM", "save it as TDMS", ".tdm .tdx ", {{0}}},
    {"HDF4", "h4toh5 converts it", ".h4 .hdf4 ", {AT(0, "\16\3\23\1")}},
    {"FITS", AS_ARRAY, ".fits .fit .fts ", {AT(0, "SIMPLE  =")}},
    {"GRIB", "save it as netCDF-4", ".grib .grb .grib2 .grb2 ", {AT(0, "GRIB")}},
    {"Parquet", AS_CSV, ".parquet ", {AT(0, "PAR1")}},
    {"Arrow", AS_CSV, ".feather .arrow ", {AT(0, "ARROW1")}},
    {"a spreadsheet", AS_CSV, ".xlsx .xls .xlsm .ods ", {{0}}},
    {"a Python pickle", AS_ARRAY, ".pkl .pickle ", {{0}}},
    {"ROOT", AS_ARRAY, ".root ", {AT(0, "root\0")}},
    {"ASAM MDF", AS_ARRAY, ".mdf .mf4 ", {AT(0, "MDF     ")}},
    {"EDF", AS_ARRAY, ".edf .bdf ", {AT(1, "BIOSEMI")}},
    {"Axon's ABF", AS_ARRAY, ".abf ", {AT(0, "ABF2"), AT(0, "ABF ")}},
    {"an oscilloscope's waveform file",
     AS_CSV,
     ".wfm .isf .trc ",
     {AT(2, ":WFM#"), AT(11, "WAVEDESC"), AT(0, ":WFMP")}},
    {"DICOM", AS_TIFF, ".dcm ", {AT(128, "DICM")}},
    {"JPEG", AS_TIFF, ".jpg .jpeg .jp2 ", {AT(6, "JFIF\0"), AT(6, "Exif\0")}},
    {"PNG", AS_TIFF, "", {AT(0, "\x89PNG\r\n")}},
    {"FLAC", AS_WAV, ".flac ", {AT(0, "fLaC")}},
    {"AIFF", AS_WAV, ".aif .aiff .aifc ", {AT(8, "AIFF"), AT(8, "AIFC")}},
    {"compressed sound", AS_WAV, ".mp3 .ogg .opus .m4a .aac ", {AT(0, "OggS")}},
    {"an archive", UNPACK, ".zip .tar .tgz .7z .rar ", {AT(0, "PK\3\4"), AT(257, "ustar")}},
    {"compressed",
     UNPACK,
     ".gz .bz2 .xz .zst ",
     {AT(0, "\x1f\x8b\10"), AT(0, "\3757zXZ"), AT(0, "\x28\xb5\x2f\xfd")}},
};

swm_status refuse_foreign(const char *path, const char head[SIGNATURE_BYTES], swm_error *error) {
    for (size_t i = 0; i < COUNT(foreign); i++) {
        bool matches = has_extension(path, foreign[i].extensions) || (i == 0 && is_miniseed(head));
        for (size_t j = 0; j < COUNT(foreign[i].marks); j++)
            matches |= is_signed(head, &foreign[i].marks[j]);
        if (matches)
            return bad_file(error, "it is %s, which is not read; %s", foreign[i].name,
                            foreign[i].remedy);
    }
    return SWM_OK;
}
