"""The provider's settings, under Settings > Options > Processing > Providers."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider, QgsSettings

SCHEDULER = "COVERMAP_SCHEDULER"


def register(provider: QgsProcessingProvider) -> None:
    """Add the settings to the options dialog."""
    from processing.core.ProcessingConfig import ProcessingConfig, Setting

    setting = Setting(provider.name(), SCHEDULER, "Dask scheduler address (empty: use this computer)", "")
    ProcessingConfig.settingIcons[provider.name()] = provider.icon()
    ProcessingConfig.addSetting(setting)
    setting.read()


def unregister() -> None:
    """Take them out again."""
    from processing.core.ProcessingConfig import ProcessingConfig

    ProcessingConfig.removeSetting(SCHEDULER)


def scheduler_address() -> str:
    """The address of the Dask scheduler; '' to work on this computer."""
    return str(QgsSettings().value(f"Processing/Configuration/{SCHEDULER}", "") or "").strip()
