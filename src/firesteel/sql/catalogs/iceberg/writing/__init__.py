"""Writing Iceberg tables: data files first, then one commit. It needs PyIceberg, so import it late."""
