#include "daemon/assets.h"

#include <string.h>

#define EMBED(name, file)                                                                          \
    extern const char(name)[] __attribute__((visibility("hidden")));                               \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"page/" file "\"\n.byte 0\n.popsection")

EMBED(index_html, "index.html");
EMBED(icon_svg, "icon.svg");
EMBED(style_css, "style.css");
EMBED(main_js, "main.js");
EMBED(panels_js, "panels.js");
EMBED(plot_js, "plot.js");
EMBED(spectrum_js, "spectrum.js");
EMBED(polar_js, "polar.js");
EMBED(waterfall_js, "waterfall.js");
EMBED(trails_js, "trails.js");
EMBED(bands_js, "bands.js");

static const char SCRIPT[] = "text/javascript; charset=utf-8";

static const asset ASSETS[] = {
    {"/", "text/html; charset=utf-8", index_html},
    {"/icon.svg", "image/svg+xml", icon_svg},
    {"/style.css", "text/css; charset=utf-8", style_css},
    {"/main.js", SCRIPT, main_js},
    {"/panels.js", SCRIPT, panels_js},
    {"/plot.js", SCRIPT, plot_js},
    {"/spectrum.js", SCRIPT, spectrum_js},
    {"/polar.js", SCRIPT, polar_js},
    {"/waterfall.js", SCRIPT, waterfall_js},
    {"/trails.js", SCRIPT, trails_js},
    {"/bands.js", SCRIPT, bands_js},
};

const asset *asset_find(const char *path) {
    for (size_t i = 0; i < sizeof ASSETS / sizeof *ASSETS; i++)
        if (strcmp(path, ASSETS[i].path) == 0)
            return &ASSETS[i];
    return NULL;
}
