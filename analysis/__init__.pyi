from .invasion_map import invasion as invasion
