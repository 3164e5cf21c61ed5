"""Why a card or a node cannot take a pod, in HAMi's words."""

from enum import StrEnum


class Reason(StrEnum):
    UNREGISTERED = "node unregistered"
    TOO_FEW_CARDS = "NodeInsufficientDevice"
    UNHEALTHY = "CardNotHealth"
    CORDONED = "CardCordoned"
    WRONG_MODEL = "CardTypeMismatch"
    WRONG_NUMA = "NumaNotFit"
    WRONG_UUID = "CardUuidMismatch"
    NO_SLOT = "CardTimeSlicingExhausted"
    NOT_EXCLUSIVE = "ExclusiveDeviceAllocateConflict"
    OVER_QUOTA = "ResourceQuotaNotFit"
    NO_MEMORY = "CardInsufficientMemory"
    NO_CORES = "CardInsufficientCore"
    CORES_EXHAUSTED = "CardComputeUnitsExhausted"
    PARTIAL = "AllocatedCardsInsufficientRequest"


CARD_IS_FULL = (Reason.NO_SLOT, Reason.NO_MEMORY, Reason.NO_CORES, Reason.NOT_EXCLUSIVE, Reason.CORES_EXHAUSTED)
