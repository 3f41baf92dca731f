import qgis.utils

if qgis.utils.iface is not None:  # pytest also looks into this folder from outside the desktop
    from desktop_support import user  # noqa: F401
