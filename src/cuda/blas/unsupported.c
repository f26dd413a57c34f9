// The rest of the public functions of cuBLAS and cuBLASLt. Each is refused by name.
#include "cuda/entry/export.h"
#include "cuda/entry/vendor_refusal.h"

#define REFUSED(symbol, name)                                                   \
    EXPORT int cublas##symbol(void) {                                           \
        return vendor_refuse_call("cublas" #name, __builtin_return_address(0)); \
    }                                                                           \
    _Static_assert(1, "takes a semicolon")
#define LACKING(name) REFUSED(name, name)
// With a twin whose sizes have 64 bits; and with those, beside the function of the legacy API.
#define WIDENED(name) \
    LACKING(name);    \
    REFUSED(name##_64, name)
#define REVISED(name)         \
    LACKING(name);            \
    REFUSED(name##_v2, name); \
    REFUSED(name##_v2_64, name)
// For each type's letter.
#define REAL(form, before, after) \
    form(before##S##after);       \
    form(before##D##after)
#define COMPLEX(form, before, after) \
    form(before##C##after);          \
    form(before##Z##after)
#define ANY(form, before, after) \
    REAL(form, before, after);   \
    COMPLEX(form, before, after)

REAL(REVISED, , asum);
ANY(LACKING, , axpy);
ANY(REVISED, , copy);
ANY(WIDENED, , dgmm);
REAL(LACKING, , dot);
COMPLEX(LACKING, , dotc);
COMPLEX(LACKING, , dotu);
ANY(REVISED, , gbmv);
ANY(LACKING, , gelsBatched);
ANY(LACKING, , gemm);
COMPLEX(WIDENED, , gemm3m);
REAL(WIDENED, , gemmGroupedBatched);
ANY(LACKING, , gemv);
ANY(WIDENED, , gemvBatched);
ANY(WIDENED, , gemvStridedBatched);
ANY(LACKING, , geqrfBatched);
REAL(REVISED, , ger);
COMPLEX(REVISED, , gerc);
COMPLEX(REVISED, , geru);
ANY(LACKING, , getrfBatched);
ANY(LACKING, , getriBatched);
ANY(LACKING, , getrsBatched);
COMPLEX(REVISED, , hbmv);
COMPLEX(REVISED, , hemm);
COMPLEX(REVISED, , hemv);
COMPLEX(REVISED, , her);
COMPLEX(REVISED, , her2);
COMPLEX(REVISED, , her2k);
COMPLEX(REVISED, , herk);
COMPLEX(WIDENED, , herkx);
COMPLEX(REVISED, , hpmv);
COMPLEX(REVISED, , hpr);
COMPLEX(REVISED, , hpr2);
ANY(LACKING, , matinvBatched);
REAL(LACKING, , nrm2);
ANY(REVISED, , rot);
ANY(LACKING, , rotg);
ANY(LACKING, , rotg_v2);
REAL(REVISED, , rotm);
REAL(LACKING, , rotmg);
REAL(LACKING, , rotmg_v2);
REAL(REVISED, , sbmv);
ANY(LACKING, , scal);
REAL(REVISED, , spmv);
REAL(REVISED, , spr);
REAL(REVISED, , spr2);
ANY(REVISED, , swap);
ANY(REVISED, , symm);
REAL(REVISED, , symv);
COMPLEX(LACKING, , symv_v2);
COMPLEX(LACKING, , symv_v2_64);
REAL(REVISED, , syr);
REAL(REVISED, , syr2);
COMPLEX(LACKING, , syr2_v2);
COMPLEX(LACKING, , syr2_v2_64);
ANY(REVISED, , syr2k);
COMPLEX(LACKING, , syr_v2);
COMPLEX(LACKING, , syr_v2_64);
ANY(REVISED, , syrk);
ANY(WIDENED, , syrkx);
ANY(REVISED, , tbmv);
ANY(REVISED, , tbsv);
ANY(REVISED, , tpmv);
ANY(REVISED, , tpsv);
ANY(LACKING, , tpttr);
ANY(REVISED, , trmm);
ANY(REVISED, , trmv);
ANY(REVISED, , trsm);
ANY(WIDENED, , trsmBatched);
ANY(REVISED, , trsv);
ANY(LACKING, , trttp);
ANY(LACKING, Xt, gemm);
COMPLEX(LACKING, Xt, hemm);
COMPLEX(LACKING, Xt, her2k);
COMPLEX(LACKING, Xt, herk);
COMPLEX(LACKING, Xt, herkx);
ANY(LACKING, Xt, spmm);
ANY(LACKING, Xt, symm);
ANY(LACKING, Xt, syr2k);
ANY(LACKING, Xt, syrk);
ANY(LACKING, Xt, syrkx);
ANY(LACKING, Xt, trmm);
ANY(LACKING, Xt, trsm);
LACKING(Alloc);
WIDENED(AsumEx);
WIDENED(Cgemm3mBatched);
WIDENED(Cgemm3mEx);
WIDENED(Cgemm3mStridedBatched);
WIDENED(Cherk3mEx);
WIDENED(CherkEx);
WIDENED(CopyEx);
REVISED(Csrot);
LACKING(Csscal);
WIDENED(Csyrk3mEx);
WIDENED(CsyrkEx);
REVISED(Dzasum);
LACKING(Dznrm2);
LACKING(Free);
WIDENED(GemmGroupedBatchedEx);
LACKING(GetEmulationSpecialValuesSupport);
LACKING(GetEmulationStrategy);
LACKING(GetError);
LACKING(GetFixedPointEmulationMantissaBitCountPointer);
LACKING(GetFixedPointEmulationMantissaBitOffset);
LACKING(GetFixedPointEmulationMantissaControl);
LACKING(GetFixedPointEmulationMaxMantissaBitCount);
LACKING(GetLoggerCallback);
LACKING(GetVersion);
WIDENED(HSHgemvBatched);
WIDENED(HSHgemvStridedBatched);
WIDENED(HSSgemvBatched);
WIDENED(HSSgemvStridedBatched);
WIDENED(IamaxEx);
WIDENED(IaminEx);
REVISED(Icamax);
REVISED(Icamin);
REVISED(Idamax);
REVISED(Idamin);
LACKING(Init);
REVISED(Isamax);
REVISED(Isamin);
REVISED(Izamax);
REVISED(Izamin);
LACKING(LoggerConfigure);
LACKING(LtCreate);
LACKING(LtDestroy);
LACKING(LtEmulationDescCreate);
LACKING(LtEmulationDescDestroy);
LACKING(LtEmulationDescGetAttribute);
LACKING(LtEmulationDescInit_internal);
LACKING(LtEmulationDescSetAttribute);
LACKING(LtHeuristicsCacheGetCapacity);
LACKING(LtHeuristicsCacheSetCapacity);
LACKING(LtLoggerForceDisable);
LACKING(LtLoggerOpenFile);
LACKING(LtLoggerSetCallback);
LACKING(LtLoggerSetFile);
LACKING(LtLoggerSetLevel);
LACKING(LtLoggerSetMask);
LACKING(LtMatmul);
LACKING(LtMatmulAlgoCapGetAttribute);
LACKING(LtMatmulAlgoCheck);
LACKING(LtMatmulAlgoConfigGetAttribute);
LACKING(LtMatmulAlgoConfigSetAttribute);
LACKING(LtMatmulAlgoGetHeuristic);
LACKING(LtMatmulAlgoGetIds);
LACKING(LtMatmulAlgoInit);
LACKING(LtMatmulDescCreate);
LACKING(LtMatmulDescDestroy);
LACKING(LtMatmulDescGetAttribute);
LACKING(LtMatmulDescInit_internal);
LACKING(LtMatmulDescSetAttribute);
LACKING(LtMatmulPreferenceCreate);
LACKING(LtMatmulPreferenceDestroy);
LACKING(LtMatmulPreferenceGetAttribute);
LACKING(LtMatmulPreferenceInit_internal);
LACKING(LtMatmulPreferenceSetAttribute);
LACKING(LtMatrixLayoutCreate);
LACKING(LtMatrixLayoutDestroy);
LACKING(LtMatrixLayoutGetAttribute);
LACKING(LtMatrixLayoutInit_internal);
LACKING(LtMatrixLayoutSetAttribute);
LACKING(LtMatrixTransform);
LACKING(LtMatrixTransformDescCreate);
LACKING(LtMatrixTransformDescDestroy);
LACKING(LtMatrixTransformDescGetAttribute);
LACKING(LtMatrixTransformDescInit_internal);
LACKING(LtMatrixTransformDescSetAttribute);
WIDENED(RotEx);
LACKING(RotgEx);
WIDENED(RotmEx);
LACKING(RotmgEx);
REVISED(Scasum);
LACKING(Scnrm2);
LACKING(SetEmulationSpecialValuesSupport);
LACKING(SetEmulationStrategy);
LACKING(SetFixedPointEmulationMantissaBitCountPointer);
LACKING(SetFixedPointEmulationMantissaBitOffset);
LACKING(SetFixedPointEmulationMantissaControl);
LACKING(SetFixedPointEmulationMaxMantissaBitCount);
LACKING(SetKernelStream);
LACKING(SetLoggerCallback);
LACKING(Shutdown);
WIDENED(SwapEx);
WIDENED(TSSgemvBatched);
WIDENED(TSSgemvStridedBatched);
WIDENED(TSTgemvBatched);
WIDENED(TSTgemvStridedBatched);
LACKING(Uint8gemmBias);
LACKING(Xerbla);
LACKING(XtCreate);
LACKING(XtDestroy);
LACKING(XtDeviceSelect);
LACKING(XtGetBlockDim);
LACKING(XtGetNumBoards);
LACKING(XtGetPinningMemMode);
LACKING(XtMaxBoards);
LACKING(XtSetBlockDim);
LACKING(XtSetCpuRatio);
LACKING(XtSetCpuRoutine);
LACKING(XtSetPinningMemMode);
REVISED(Zdrot);
LACKING(Zdscal);
