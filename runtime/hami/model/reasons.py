"""Why a card or a node cannot take a pod, in HAMi's words."""

from enum import StrEnum


class Reason(StrEnum):
    UNREGISTERED = "node unregistered"
    TOO_FEW_CARDS = "NodeInsufficientDevice"
    UNHEALTHY = "CardNotHealth"
    WRONG_MODEL = "CardTypeMismatch"
    WRONG_UUID = "CardUuidMismatch"
    NO_SLOT = "CardTimeSlicingExhausted"
    NO_MEMORY = "CardInsufficientMemory"
    NO_CORES = "CardInsufficientCore"
    NOT_EXCLUSIVE = "ExclusiveDeviceAllocateConflict"
    CORES_EXHAUSTED = "CardComputeUnitsExhausted"


CARD_IS_FULL = (Reason.NO_SLOT, Reason.NO_MEMORY, Reason.NO_CORES, Reason.NOT_EXCLUSIVE, Reason.CORES_EXHAUSTED)
