#include "web/http/assets.h"

const Asset *asset_find(const char *path)
{
    if (strcmp(path, "/") == 0)
        path = "/index.html";
    for (size_t i = 0; i < asset_count; i++)
        if (strcmp(assets[i].path, path) == 0)
            return &assets[i];
    return NULL;
}

bool asset_is_public(const Asset *asset)
{
    return str_starts_with(str_of(asset->path), "/style/") || strcmp(asset->path, "/icon.svg") == 0;
}
